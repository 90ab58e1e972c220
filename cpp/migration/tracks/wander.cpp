#include "migration/tracks/wander.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "random/densities.hpp"
#include "random/distributions.hpp"

namespace cytobayes::migration::tracks {
namespace {

using random::Normal;
using Terms = std::array<double, Moments::kTerms>;

// The priors. The noises' prior is on their ratios alone, since the diffusivity's sets their scale.
constexpr Normal last_prior{0.2, 0.5}, mean_prior{0.1, 0.3};
constexpr Normal response_prior{0, 1};
constexpr PerGait noise_ladder{-1.5, -0.5, 0.5, 1.5};
constexpr double ladder_sd = 0.75;
constexpr double concentration_shape = 3, concentration_rate = 3;
constexpr double refresh_hits = 1.5, refresh_misses = 4;

constexpr double local_reach = 1.5;  // of a random walk, in the conditional's s.d.
constexpr double impossible = -std::numeric_limits<double>::infinity();

// The coefficients that turn a step's terms into its error.
Terms coefficients(const Wander& wander, const LongRun& long_run, std::size_t k) {
  const double last = wander.on_last[k], mean = wander.on_mean[k], follow = long_run.follow[k];
  return {1, -last, -mean, -long_run.push[k], -last * follow, -mean * follow};
}

double product(const Moments& moments, const Terms& left, const Terms& right) {
  double sum = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    double row = 0;
    for (std::size_t j = 0; j < right.size(); ++j) row += moments.products[i][j] * right[j];
    sum += left[i] * row;
  }
  return sum;
}

void scale_to(double diffusivity, Wander& wander, LongRun& long_run) {
  const double shift = std::log(diffusivity / long_run.diffusivity) / 2;
  for (double& log_noise : wander.log_noise) log_noise += shift;
  long_run.diffusivity = diffusivity;
}

double log_prior_of_gaits(const Wander& wander) {
  const double centre = std::reduce(wander.log_noise.begin(), wander.log_noise.end()) / most_gaits;
  if (wander.refresh <= 0 || wander.refresh >= 1) return impossible;
  double sum = 0;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double last = wander.on_last[k], mean = wander.on_mean[k];
    if (std::abs(last) >= 1 || last + mean >= 1) return impossible;
    sum += last_prior.log_density(last) + mean_prior.log_density(mean);
    sum += response_prior.log_density(wander.log_response[k]);
    sum += Normal{centre + noise_ladder[k], ladder_sd}.log_density(wander.log_noise[k]);
  }
  return sum;
}

// A normal move, with its constant, since the move back may have another spread.
double log_density(Normal move, double x) { return move.log_density(x) - std::log(move.sd); }

}  // namespace

Wander first_wander(const Model& model, const Steps& steps, double speed, random::Stream& random) {
  Wander wander;
  const double log_noise = std::log(speed / std::sqrt(steps.axes));
  wander.log_noise.fill(log_noise);
  wander.concentration[0] = wander.occupancy[0] = wander.refresh = 1;
  if (!model.brownian) {
    wander.refresh = 0.1 + 0.2 * random.uniform();
    wander.concentration.fill(1);
    wander.occupancy.fill(1.0 / most_gaits);
    for (std::size_t k = 0; k < most_gaits; ++k) {
      wander.log_noise[k] += 0.7 * noise_ladder[k] - 0.7 + 0.2 * random.normal();
      wander.on_last[k] = 0.3 * random.uniform();
    }
  }
  LongRun found = *long_run(wander, steps);
  const abc::Prior& prior = model.diffusivity;
  scale_to(std::clamp(found.diffusivity, prior.value_at(1e-6), prior.value_at(0.99)), wander,
           found);
  return wander;
}

WanderSteps::WanderSteps(const Model& model, const Steps& steps, const GaitDraw& draw,
                         const Wander& wander, random::Stream& random, Moves moves)
    : model_(model), steps_(steps), draw_(draw), random_(random), moves_(moves) {
  now_ = assess(wander, false);
}

double WanderSteps::squared_error(const Point& point, std::size_t gait) const {
  const Moments& moments = draw_.moments[gait];
  const Terms own = coefficients(point.wander, point.long_run, gait);
  const double floor = moments.steps * steps_.axes * model_.least_noise * model_.least_noise;
  return std::max(product(moments, own, own), 0.0) + floor;
}

WanderSteps::Point WanderSteps::assess(Wander wander, bool keep_diffusivity) const {
  const double prior = model_.brownian ? 0 : log_prior_of_gaits(wander);
  const auto found = tracks::long_run(wander, steps_);
  if (prior == impossible || !found) return {wander, {}, impossible};
  Point point{wander, *found, prior};
  if (!model_.brownian) {
    point.log_density += log_seen(draw_, wander, *found, model_.least_seen);
    const auto [hits, misses] = refresh_counts();
    point.log_density +=
        (hits - 1) * std::log(wander.refresh) + (misses - 1) * std::log1p(-wander.refresh);
  }
  if (model_.diffusivity.fixed()) {
    scale_to(model_.diffusivity.knots[0], point.wander, point.long_run);
  } else {
    if (keep_diffusivity) scale_to(now_.long_run.diffusivity, point.wander, point.long_run);
    const double diffusivity = point.long_run.diffusivity;
    point.log_density += model_.diffusivity.log_density(diffusivity) + std::log(diffusivity);
  }
  for (std::size_t k = 0; k < model_.gaits(); ++k) {
    const double log_noise = point.wander.log_noise[k];
    point.log_density -= draw_.moments[k].steps * steps_.axes * log_noise +
                         squared_error(point, k) * std::exp(-2 * log_noise) / 2;
  }
  return point;
}

std::array<double, 2> WanderSteps::refresh_counts() const {
  const double stays = static_cast<double>(steps_.count - steps_.tracks) - draw_.refreshes;
  return {refresh_hits + draw_.refreshes, refresh_misses + stays};
}

bool WanderSteps::accept(const Point& proposed, double log_proposal_ratio) {
  if (proposed.log_density == impossible) return false;
  const double log_ratio = proposed.log_density - now_.log_density + log_proposal_ratio;
  if (moves_ != Moves::greedy && !random::accept(random_, log_ratio)) return false;
  now_ = proposed;
  return true;
}

void WanderSteps::step(auto&& move_from, auto&& apply) {
  const auto move_at = [&](const Point& point) {
    const Normal move = move_from(point);
    return moves_ >= Moves::local ? Normal{0, local_reach * move.sd} : move;
  };
  const Normal forth = move_at(now_);
  const double distance = forth.mean + forth.sd * random_.normal();
  Wander moved = now_.wander;
  apply(moved, distance);
  const Point proposed = assess(moved, moves_ == Moves::level);
  if (proposed.log_density == impossible) return;
  accept(proposed, log_density(move_at(proposed), -distance) - log_density(forth, distance));
}

bool WanderSteps::accept_occupancy(const PerGait& occupancy) {
  Wander proposed = now_.wander;
  proposed.occupancy = occupancy;
  return accept(assess(proposed, moves_ == Moves::level));
}

void WanderSteps::update_refresh() {
  const auto [hits, misses] = refresh_counts();
  const Normal conditional{hits / (hits + misses),
                           std::sqrt(hits * misses / std::pow(hits + misses, 3))};
  step(
      [&](const Point& at) { return Normal{conditional.mean - at.wander.refresh, conditional.sd}; },
      [](Wander& wander, double distance) { wander.refresh += distance; });
}

void WanderSteps::update_concentrations(const PerGait& log_shares) {
  const auto tracks = static_cast<double>(steps_.tracks);
  PerGait& all = now_.wander.concentration;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const double others = std::reduce(all.begin(), all.end()) - all[k];
    const auto log_density = [&](double own) {
      return tracks * (random::log_gamma(own + others) - random::log_gamma(own)) +
             own * (log_shares[k] - concentration_rate) + concentration_shape * std::log(own);
    };
    const double proposed = all[k] * std::exp(2 * random_.normal() / std::sqrt(tracks + 3));
    if (random::accept(random_, log_density(proposed) - log_density(all[k]))) all[k] = proposed;
  }
}

// The two slopes are correlated, so each move is along a line that leaves the other's error alone.
void WanderSteps::update_memories() {
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const Moments& moments = draw_.moments[k];
    const auto& products = moments.products;
    const double overlap = products[Moments::kLast][Moments::kMean] /
                           (products[Moments::kLast][Moments::kLast] + 1e-300);
    for (const auto [on_last, on_mean] : {std::array{1.0, 0.0}, std::array{-overlap, 1.0}}) {
      const auto move_from = [&, last = on_last, mean = on_mean](const Point& point) {
        const double follow = point.long_run.follow[k];
        // Longer memory needs less push to give the same drift.
        const Terms along{0, last, mean, -follow * (last + mean), last * follow, mean * follow};
        const double precision = std::exp(-2 * point.wander.log_noise[k]);
        const double to_last = last / (last_prior.sd * last_prior.sd);
        const double to_mean = mean / (mean_prior.sd * mean_prior.sd);
        const double curvature = precision * std::max(product(moments, along, along), 0.0) +
                                 last * to_last + mean * to_mean;
        const double slope =
            precision * product(moments, along, coefficients(point.wander, point.long_run, k)) +
            to_last * (last_prior.mean - point.wander.on_last[k]) +
            to_mean * (mean_prior.mean - point.wander.on_mean[k]);
        return Normal{slope / curvature, 1 / std::sqrt(curvature)};
      };
      step(move_from, [&, last = on_last, mean = on_mean](Wander& wander, double distance) {
        wander.on_last[k] += distance * last;
        wander.on_mean[k] += distance * mean;
      });
    }
  }
}

void WanderSteps::update_noises() {
  double values = 1;
  for (std::size_t k = 0; k < model_.gaits(); ++k) {
    const double own = draw_.moments[k].steps * steps_.axes;
    values += own;
    const auto move_from = [&](const Point& point) {
      const double variance = std::exp(2 * point.wander.log_noise[k]);
      const double aim = std::log((squared_error(point, k) / variance + 1) / (own + 1)) / 2;
      return Normal{aim, 1 / std::sqrt(2 * own + 2)};
    };
    step(move_from, [&](Wander& wander, double distance) {
      wander.log_noise[k] += distance;
      if (model_.brownian) wander.log_noise.fill(wander.log_noise[0]);
    });
  }
  if (moves_ < Moves::local) return;
  // All together, which is how the diffusivity changes among level moves.
  Wander moved = now_.wander;
  const double move = 2 * random_.normal() * std::pow(values, -0.5 - 0.3 * random_.uniform());
  for (double& log_noise : moved.log_noise) log_noise += move;
  accept(assess(moved, false));
}

// A gait's gain is the others' loss, since the mean drift stays as it is.
void WanderSteps::update_responses() {
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const auto move_from = [&](const Point& point) {
      const auto& [wander, long_run, _] = point;
      double curvature = 1 / (response_prior.sd * response_prior.sd);
      double slope = (response_prior.mean - wander.log_response[k]) * curvature;
      for (std::size_t j = 0; j < most_gaits; ++j) {
        const Terms error = coefficients(wander, long_run, j);
        Terms along{};
        for (std::size_t term = Moments::kPush; term < Moments::kTerms; ++term) {
          along[term] = -error[term] * ((j == k) - long_run.shares[k]);
        }
        const double precision = std::exp(-2 * wander.log_noise[j]);
        curvature += precision * std::max(product(draw_.moments[j], along, along), 0.0);
        slope += precision * product(draw_.moments[j], along, error);
      }
      return Normal{std::clamp(slope / curvature, -1.0, 1.0), 1 / std::sqrt(curvature)};
    };
    step(move_from, [&](Wander& wander, double distance) { wander.log_response[k] += distance; });
  }
}

}  // namespace cytobayes::migration::tracks
