#include "migration/tracks/chain.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "parallel/threads.hpp"
#include "random/distributions.hpp"

namespace cytobayes::migration::tracks {

constexpr int most_tries = 200;  // nearly every first try is taken

Chain::Chain(const Steps& steps, Model model, double speed, random::Key key, int threads)
    : steps_(steps),
      model_(std::move(model)),
      key_(key),
      threads_(threads),
      choice_(model_, steps, threads) {
  random::Stream random(key);
  const Wander wander = first_wander(model_, steps, speed, random);
  const Candidate first = choice_.present();
  set(wander, typical_shares(steps, wander), 0, first.scores, first.drift);
}

void Chain::set(const Wander& wander, Shares shares, std::size_t hypothesis, const Vector& scores,
                const Drift& drift) {
  shares_ = std::move(shares);
  share_sums_ = sum_shares(steps_, shares_, threads_);
  wander_ = wander;
  wander_.occupancy = share_sums_.occupancy;
  const auto found = long_run(wander_, steps_);
  if (!found) throw std::invalid_argument("this wander's steps grow without limit");
  long_run_ = *found;
  choice_.set(hypothesis, scores, drift);
}

Motion Chain::motion() const {
  return {steps_, wander_, long_run_, choice_.present().drift, choice_.law(), model_.least_noise};
}

Moves Chain::moves(std::size_t warmup) const {
  if (model_.tight && sweeps_ % 2) return Moves::level;
  if (4 * sweeps_ < warmup && !model_.tight) return Moves::greedy;
  return sweeps_ % 3 == 2 ? Moves::local : Moves::informed;
}

void Chain::sweep(std::size_t warmup) {
  const parallel::FastFloats fast;
  random::Stream random(random::split(random::split(key_, 4), sweeps_));

  // By rejection, which a warm-up that is still far off would wait long for.
  for (int left = sweeps_ < warmup ? 1 : most_tries; left > 0; --left) {
    draw_gaits(motion(), shares_, random.bits(), threads_, gaits_);
    if (random::accept(random, log_seen(gaits_, wander_, long_run_, model_.least_seen))) break;
  }

  WanderSteps steps(model_, steps_, gaits_, wander_, random, moves(warmup));
  if (!model_.brownian) {
    const ShareSums sums = sum_shares(steps_, gaits_.shares, threads_);
    if (steps.accept_occupancy(sums.occupancy)) {
      std::swap(shares_, gaits_.shares);
      share_sums_ = sums;
    }
    steps.update_concentrations(share_sums_.logarithms);
    steps.update_refresh();
    steps.update_memories();
    steps.update_responses();
  }
  steps.update_noises();
  wander_ = steps.wander();
  long_run_ = steps.long_run();

  if (sweeps_ < warmup) {
    const double done = static_cast<double>(sweeps_) / static_cast<double>(warmup);
    choice_.explore(wander_, long_run_, gaits_.gaits, random, done);
  } else {
    choice_.update(wander_, long_run_, gaits_.gaits, random);
  }
  if (++sweeps_ == warmup) choice_.settle();
}

Draw Chain::draw() const {
  Draw found{wander_, long_run_.diffusivity, 0, {}, {}, choice_.candidates(), {}};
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
