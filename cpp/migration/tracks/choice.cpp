#include "migration/tracks/choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>

#include "random/distributions.hpp"

namespace cytobayes::migration::tracks {
namespace {

constexpr double nothing = -std::numeric_limits<double>::infinity();

constexpr double most_log_chance = 100;  // of a hypothesis that is not compared

bool is_only_carried(const Hypothesis& hypothesis, const Drift& drift) {
  const auto axis = std::ranges::max_element(hypothesis.flow_sd) - hypothesis.flow_sd.begin();
  return hypothesis.flow_may_be_carried && drift.flow[axis] == drift.carried_flow[axis];
}

// Turns logarithms into shares, and returns the logarithm of their sum.
double normalise(std::span<double> weights) {
  const double most = std::ranges::max(weights);
  double total = 0;
  for (double& weight : weights) total += weight = most == nothing ? 1 : std::exp(weight - most);
  for (double& weight : weights) weight /= total;
  return most + std::log(total);
}

}  // namespace

Choice::Choice(const Model& model, const Steps& steps, int threads)
    : model_(model),
      steps_(steps),
      threads_(threads),
      candidates_(model.hypotheses.size()),
      log_evidence_(model.hypotheses.size()) {
  for (std::size_t family = 0; family < model.families.size(); ++family) {
    laws_.push_back({LawSearch(model.families[family]), {}, {}});
    for (const std::size_t place : {0, 1}) fill(family, place, Vector(laws_[family].search.size()));
  }
  const Hypothesis& first = model.hypotheses[0];
  set(0, laws_[first.family].scores[0],
      {first.amplitude.value_at(0.01), first.away.value_at(0.01)});
}

void Choice::set(std::size_t hypothesis, const Vector& scores, const Drift& drift) {
  if (hypothesis >= candidates_.size() ||
      scores.size() != laws_[model_.hypotheses[hypothesis].family].search.size()) {
    throw std::invalid_argument("the state does not suit the model");
  }
  hypothesis_ = hypothesis;
  candidates_[hypothesis] = {1, scores, drift};
  fill(family(), 0, scores);
}

Vector Choice::parameters(std::size_t hypothesis) const {
  return laws_[model_.hypotheses[hypothesis].family].search.values(candidates_[hypothesis].scores);
}

void Choice::fill(std::size_t family, std::size_t place, Vector scores) {
  LawPair& law = laws_[family];
  if (scores == law.scores[place] && !law.values[place].by_frame.empty()) return;
  law.values[place].fill(steps_, model_.families[family].law, law.search.values(scores), threads_);
  law.scores[place] = std::move(scores);
}

void Choice::weigh(std::size_t family, const Regression& regression, bool holds_state,
                   random::Stream& random) {
  LawPair& law = laws_[family];
  law.log_evidence.fill(nothing);
  std::optional<Marginal> marginals[2];
  const Hypothesis* last = nullptr;
  for (std::size_t index = 0; index < candidates_.size(); ++index) {
    const Hypothesis& hypothesis = model_.hypotheses[index];
    if (hypothesis.family != family) continue;
    if (!last || last->flow_sd != hypothesis.flow_sd ||
        last->flow_may_be_carried != hypothesis.flow_may_be_carried) {
      marginals[0].emplace(regression, model_.carried_sd, hypothesis.flow_sd, false);
      marginals[1].emplace(regression, model_.carried_sd, hypothesis.flow_sd,
                           hypothesis.flow_may_be_carried);
      last = &hypothesis;
    }
    // A slot for each set of the law's parameters, and each kind of flow.
    Candidate& candidate = candidates_[index];
    const std::size_t held = 2 * candidate.place + is_only_carried(hypothesis, candidate.drift);
    std::array<Speeds, 4> speeds;
    std::array<double, 4> weights;
    for (std::size_t slot = 0; slot < speeds.size(); ++slot) {
      const SpeedProposal proposal(hypothesis, *marginals[slot % 2], slot / 2);
      const bool is_state = holds_state && index == hypothesis_ && slot == held;
      speeds[slot] = is_state ? Speeds{candidate.drift.amplitude, candidate.drift.away}
                              : proposal.draw(random);
      weights[slot] = proposal.log_weight(speeds[slot]);
      if (!hypothesis.uses_law()) continue;
      weights[slot] += law.log_weights[slot / 2];
      law.log_evidence[slot / 2] = random::log_sum(law.log_evidence[slot / 2], weights[slot]);
    }
    log_evidence_[index] = normalise(weights);
    const std::size_t picked = random::categorical(random, weights), place = picked / 2;
    const auto [amplitude, away] = speeds[picked];
    candidate = {0, law.scores[place],
                 marginals[picked % 2]->complete(place, amplitude, away, random),
                 amplitude * law.values[place].mean - away, place};
  }
}

void Choice::pick(random::Stream& random) {
  Vector chances = log_evidence_;
  for (std::size_t i = 0; i < chances.size(); ++i) {
    if (!model_.hypotheses[i].compared) chances[i] = nothing;
  }
  const double total = normalise(chances);
  for (std::size_t i = 0; i < chances.size(); ++i) {
    candidates_[i].chance = std::exp(std::min(log_evidence_[i] - total, most_log_chance));
  }
  hypothesis_ = random::categorical(random, chances);
}

void Choice::update(const Wander& wander, const LongRun& long_run, const std::vector<Tile>& gaits,
                    random::Stream& random) {
  const std::size_t held = present().place;
  for (std::size_t index = 0; index < laws_.size(); ++index) {
    LawPair& law = laws_[index];
    if (index != family() || !model_.hypotheses[hypothesis_].uses_law()) {
      fill(index, held, law.search.fresh(random));
    }
    // A pair of neighbours could have begun at either, so they share one proposal density.
    const bool neighbours = random.uniform() < 0.5;
    fill(index, 1 - held,
         neighbours ? law.search.near(law.scores[held], random) : law.search.fresh(random));
    const double fresh[2] = {law.search.log_fresh_density(law.scores[0]),
                             law.search.log_fresh_density(law.scores[1])};
    const double shared = random::log_sum(fresh[0], fresh[1]) - std::log(2);
    for (const std::size_t place : {0, 1}) {
      law.log_weights[place] =
          LawSearch::log_prior(law.scores[place]) - (neighbours ? shared : fresh[place]);
    }
    weigh(index, regress(steps_, wander, long_run, gaits, law.values, threads_), true, random);
  }
  pick(random);
}

void Choice::explore(const Wander& wander, const LongRun& long_run, const std::vector<Tile>& gaits,
                     random::Stream& random, double done) {
  for (std::size_t index = 0; index < laws_.size(); ++index) {
    LawPair& law = laws_[index];
    const std::size_t size = law.search.size();
    const std::size_t moves = model_.families[index].law.function ? 1 + 2 * size : 1;
    for (std::size_t move = 0; move < moves; ++move) {
      const std::size_t from = law.walker, to = 1 - from;
      fill(index, to, law.search.near(law.scores[from], random));
      for (const std::size_t place : {0, 1}) {
        law.log_weights[place] = LawSearch::log_prior(law.scores[place]);
      }
      weigh(index, regress(steps_, wander, long_run, gaits, law.values, threads_), false, random);
      if (size == 0 || law.log_evidence[from] == nothing) continue;
      const double chance = std::exp(std::min(law.log_evidence[to] - law.log_evidence[from], 0.0));
      law.search.adapt(law.scores[from], law.scores[to], chance, done < 0.5 ? 1 : 0.3);
      if (random.uniform() < chance) law.walker = to;
      if (done > 0.5) law.search.remember(law.scores[law.walker]);
    }
  }
  pick(random);
}

void Choice::settle() {
  for (LawPair& law : laws_) law.search.settle();
}

}  // namespace cytobayes::migration::tracks
