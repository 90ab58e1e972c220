#include "migration/tracks/chain.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "parallel/threads.hpp"
#include "random/distributions.hpp"

namespace cytobayes::migration::tracks {

constexpr int most_tries = 200;  // nearly every first try is taken
constexpr std::size_t rivals = 6, rival_sweeps = 25, judged_sweeps = 4;

Chain::Chain(const Steps& steps, Model model, double speed, random::Key key, int threads)
    : steps_(steps),
      model_(std::move(model)),
      speed_(speed),
      key_(key),
      threads_(threads),
      choice_(model_, steps, threads) {
  random::Stream random(key);
  now_ = first_walk(random);
}

Chain::Walk Chain::walk_from(const Wander& wander, Shares shares) const {
  const ShareSums sums = sum_shares(steps_, shares, threads_);
  Walk walk{wander, {}, std::move(shares), sums};
  walk.wander.occupancy = sums.occupancy;
  const auto found = long_run(walk.wander, steps_);
  if (!found) throw std::invalid_argument("this wander's steps grow without limit");
  walk.long_run = *found;
  return walk;
}

Chain::Walk Chain::first_walk(random::Stream& random) const {
  const Wander wander = first_wander(model_, steps_, speed_, random);
  return walk_from(wander, typical_shares(steps_, wander));
}

void Chain::set(const Wander& wander, Shares shares, std::size_t hypothesis, const Vector& scores,
                const Drift& drift) {
  now_ = walk_from(wander, std::move(shares));
  choice_.set(hypothesis, scores, drift);
}

Motion Chain::motion(const Walk& walk) const {
  const Drift& drift = choice_.present().drift;
  return {steps_, walk.wander, walk.long_run, drift, choice_.law(), model_.least_noise};
}

double Chain::score(const Walk& walk) const {
  return tracks::log_likelihood(motion(walk), walk.shares);
}

Moves Chain::moves(std::size_t age, std::size_t warmup) const {
  if (model_.tight && age % 2) return Moves::level;
  if (4 * age < warmup && !model_.tight) return Moves::greedy;
  return age % 3 == 2 ? Moves::local : Moves::informed;
}

void Chain::advance(Walk& walk, std::size_t age, std::size_t warmup, random::Stream& random) {
  // By rejection, which a warm-up that is still far off would wait long for.
  for (int left = age < warmup ? 1 : most_tries; left > 0; --left) {
    draw_gaits(motion(walk), walk.shares, random.bits(), threads_, gaits_);
    const double seen = log_seen(gaits_, walk.wander, walk.long_run, model_.least_seen);
    if (random::accept(random, seen)) break;
  }

  WanderSteps steps(model_, steps_, gaits_, walk.wander, random, moves(age, warmup));
  if (!model_.brownian) {
    const ShareSums sums = sum_shares(steps_, gaits_.shares, threads_);
    if (steps.accept_occupancy(sums.occupancy)) {
      std::swap(walk.shares, gaits_.shares);
      walk.share_sums = sums;
    }
    steps.update_concentrations(walk.share_sums.logarithms);
    steps.update_refresh();
    steps.update_memories();
    steps.update_responses();
  }
  steps.update_noises();
  walk.wander = steps.wander();
  walk.long_run = steps.long_run();
}

// The gaits can split the steps among them in several ways, and no move leads from one to another.
// So the warm-up tries other starts beside its own, and takes over any that fits better.
void Chain::challenge(std::size_t warmup, random::Stream& random) {
  const std::size_t age = sweeps_ % rival_sweeps;
  if (age == 0) {
    rival_ = first_walk(random);
    rival_lead_ = 0;
  }
  advance(rival_, age, warmup, random);
  if (age + judged_sweeps >= rival_sweeps) {
    rival_lead_ += score(rival_) - score(now_);
  }
  if (age + 1 == rival_sweeps && rival_lead_ > 0) std::swap(now_, rival_);
}

void Chain::sweep(std::size_t warmup) {
  const parallel::FastFloats fast;
  random::Stream random(random::split(random::split(key_, 4), sweeps_));

  if (!model_.brownian && sweeps_ < std::min(rivals * rival_sweeps, warmup)) {
    challenge(warmup, random);
  }
  advance(now_, sweeps_, warmup, random);
  if (sweeps_ < warmup) {
    const double done = static_cast<double>(sweeps_) / static_cast<double>(warmup);
    choice_.explore(now_.wander, now_.long_run, gaits_.gaits, random, done);
  } else {
    choice_.update(now_.wander, now_.long_run, gaits_.gaits, random);
  }
  if (++sweeps_ == warmup) choice_.settle();
}

Draw Chain::draw() const {
  Draw found{now_.wander, now_.long_run.diffusivity, 0, {}, {}, choice_.candidates(), {}};
  double square = 0, along = 0, push = 0, weight = 0;
  for (std::size_t k = 0; k < most_gaits; ++k) {
    const Moments& moments = gaits_.moments[k];
    const double own = moments.products[Moments::kValue][Moments::kValue];
    found.steps[k] = moments.steps;
    found.speeds[k] = moments.steps > 0 ? std::sqrt(own / moments.weight) : 0;
    square += own;
    along += moments.products[Moments::kValue][Moments::kPush];
    push += moments.products[Moments::kPush][Moments::kPush];
    weight += moments.weight;
  }
  found.variance =
      std::max(square - 2 * along + push, 0.0) / std::max(weight * steps_.axes, 1e-300);
  for (std::size_t index = 0; index < found.candidates.size(); ++index) {
    found.parameters.push_back(choice_.parameters(index));
  }
  return found;
}

}  // namespace cytobayes::migration::tracks
