// Splits one ensemble in two, or merges two. The smaller half leaves, with a new stick at any place
// in the order and a new curve, both drawn from their Gaussian approximations; the half that stays
// carries its own over. The move is thus nearly one on partitions alone, and still exact.
#include <algorithm>
#include <numeric>

#include "calcium/firing/ensembles/allocation.hpp"

namespace cytobayes::calcium {
namespace {

// The curves or the sticks on both sides of a move.
struct BothSides {
  WeightedDraw whole, staying, leaving;

  double log_odds_of_split() const {
    return staying.log_weight + leaving.log_weight - whole.log_weight;
  }
};

// Both sides of a move, with the sticks numbered as on its split side.
struct Move {
  Halves halves;
  std::size_t staying, leaving;
  Labels split, merged;

  Move(Halves of, std::size_t stays, std::size_t leaves, const Labels& labels)
      : halves(std::move(of)), staying(stays), leaving(leaves), split(labels), merged(labels) {
    for (const std::size_t i : halves.leaving) {
      split[i] = static_cast<int>(leaving);
      merged[i] = static_cast<int>(staying);
    }
  }
};

struct SideCounts {
  Counts whole, staying, leaving;
};

SideCounts spikes_seen(const Chain& chain, const Halves& halves) {
  Members whole = halves.staying;
  whole.insert(whole.end(), halves.leaving.begin(), halves.leaving.end());
  return {spike_counts(chain, whole), spike_counts(chain, halves.staying),
          spike_counts(chain, halves.leaving)};
}

SideCounts labels_seen(const Move& move) {
  return {stick_counts(move.merged, move.staying), stick_counts(move.split, move.staying),
          stick_counts(move.split, move.leaving)};
}

BothSides from_whole(Chain& chain, const LatentGaussian& prior, const SideCounts& seen,
                     const Vector& value) {
  const WeightedDraw whole = WeightedDraw::at({prior, seen.whole}, value);
  return {whole, WeightedDraw::from_white({prior, seen.staying}, whole.white),
          WeightedDraw::drawn({prior, seen.leaving}, chain.stream)};
}

BothSides from_halves(const LatentGaussian& prior, const SideCounts& seen, const Vector& stays,
                      const Vector& leaves) {
  const WeightedDraw staying = WeightedDraw::at({prior, seen.staying}, stays);
  return {WeightedDraw::from_white({prior, seen.whole}, staying.white), staying,
          WeightedDraw::at({prior, seen.leaving}, leaves)};
}

// The log odds of the split with a Dirichlet process standing in for the sticks, less what the real
// ones might change. Judging this first ends most moves early, and delayed acceptance (Christen and
// Fox 2005) keeps them exact.
double screening(const BothSides& curves, const Halves& halves, double log_allocation) {
  const auto staying = static_cast<double>(halves.staying.size()),
             leaving = static_cast<double>(halves.leaving.size());
  const double rough = curves.log_odds_of_split() - log_allocation + random::log_gamma(staying) +
                       random::log_gamma(leaving) - random::log_gamma(staying + leaving);
  const double doubt = 6 + 0.7 * leaving;
  return rough - std::clamp(rough, -doubt, doubt);
}

class SplitMerge {
 public:
  SplitMerge(Chain& chain, Ensembles& ensembles)
      : chain_(chain),
        ensembles_(ensembles),
        state_(ensembles.state),
        curves_(ensembles),
        sticks_(ensembles) {
    survey();
  }

  void split() {
    const std::size_t whole = occupied_[random::index_below(chain_.stream, occupied_.size())];
    if (members_[whole].size() < 2 || members_.size() >= ensembles_.most_ensembles) return;
    const std::size_t place = random::index_below(chain_.stream, members_.size() + 1);
    Halves halves;
    const double log_allocation = draw_halves(chain_, ensembles_, members_[whole], halves);
    if (halves.leaving.size() > halves.staying.size()) return;
    Labels labels = state_.labels;
    for (auto& label : labels) label += label >= static_cast<int>(place);
    const Move move(std::move(halves), whole + (whole >= place), place, labels);

    const SideCounts seen = spikes_seen(chain_, move.halves);
    const BothSides curves = from_whole(chain_, curves_, seen, state_.curves[whole]);
    const double screen = screening(curves, move.halves, log_allocation);
    if (!chain_.accept(screen)) return;
    const BothSides sticks = from_whole(chain_, sticks_, labels_seen(move), state_.sticks[whole]);
    std::vector<LogProbits> firing = firing_;
    firing[whole] = LogProbits(curves.staying.value);
    const double chance = partners(firing, seen.leaving, members_.size())[whole];
    const double log_odds = curves.log_odds_of_split() + sticks.log_odds_of_split() +
                            log_odds_of_passing(move, 1) - log_allocation +
                            log_choice_odds(chance, occupied_.size(), members_.size());
    if (!chain_.accept(log_odds - screen)) return;
    state_.curves[whole] = curves.staying.value;
    state_.sticks[whole] = sticks.staying.value;
    insert_stick(state_, place, sticks.leaving.value, curves.leaving.value);
    state_.labels = move.split;
    survey();
  }

  void merge() {
    const std::size_t leaving = occupied_[random::index_below(chain_.stream, occupied_.size())];
    if (occupied_.size() < 2) return;
    if (leaving + 1 == members_.size() && members_[leaving - 1].empty()) return;
    const Vector chances = partners(firing_, spike_counts(chain_, members_[leaving]), leaving);
    const std::size_t staying = random::categorical(chain_.stream, chances);
    if (!(chances[staying] > 0) || members_[leaving].size() > members_[staying].size()) return;
    const Move move({members_[staying], members_[leaving]}, staying, leaving, state_.labels);

    const BothSides curves = from_halves(curves_, spikes_seen(chain_, move.halves),
                                         state_.curves[staying], state_.curves[leaving]);
    const double log_allocation = log_probability_of(chain_, ensembles_, move.halves);
    const double screen = screening(curves, move.halves, log_allocation);
    if (!chain_.accept(-screen)) return;
    const BothSides sticks =
        from_halves(sticks_, labels_seen(move), state_.sticks[staying], state_.sticks[leaving]);
    const double log_odds =
        curves.log_odds_of_split() + sticks.log_odds_of_split() + log_odds_of_passing(move, 0) -
        log_allocation +
        log_choice_odds(chances[staying], occupied_.size() - 1, members_.size() - 1);
    if (!chain_.accept(screen - log_odds)) return;
    state_.curves[staying] = curves.whole.value;
    state_.sticks[staying] = sticks.whole.value;
    state_.labels = move.merged;
    erase_stick(state_, leaving);
    survey();
  }

 private:
  void survey() {
    members_ = members_of(state_);
    occupied_.clear();
    firing_.clear();
    for (std::size_t k = 0; k < members_.size(); ++k) {
      if (!members_[k].empty()) occupied_.push_back(k);
      firing_.emplace_back(state_.curves[k]);
    }
  }

  // The chance of each stick as the one that an ensemble joins: mostly by how well its curve
  // explains a typical member.
  Vector partners(const std::vector<LogProbits>& firing, const Counts& counts,
                  std::size_t own) const {
    Vector chances(firing.size());
    Members others = occupied_;
    std::erase(others, own);
    double peak = -HUGE_VAL, total = 0;
    for (const std::size_t k : others) {
      chances[k] = firing[k].log_likelihood(counts) / (counts.yes[0] + counts.no[0]);
      peak = std::max(peak, chances[k]);
    }
    for (const std::size_t k : others) total += chances[k] = std::exp(0.5 * (chances[k] - peak));
    for (const std::size_t k : others)
      chances[k] = 0.8 * chances[k] / total + 0.2 / static_cast<double>(others.size());
    return chances;
  }

  // Of choosing the merge over choosing the split, from the merged side's counts.
  static double log_choice_odds(double partner_chance, std::size_t ensembles, std::size_t sticks) {
    return std::log(partner_chance * static_cast<double>(ensembles * (sticks + 1)) /
                    static_cast<double>(ensembles + 1));
  }

  // The leaving neurons pass the sticks between the two halves on one side of the move only.
  // `missing` is 1 if the state does not hold the leaving half's stick yet.
  double log_odds_of_passing(const Move& move, std::size_t missing) const {
    const auto [first, last] = std::minmax(move.staying, move.leaving);
    double total = 0;
    for (std::size_t k = first + 1; k < last; ++k) {
      const LogProbits stopping(sticks_.probits(state_.sticks[k > move.leaving ? k - missing : k]));
      for (const std::size_t i : move.halves.leaving) total += stopping.no[i];
    }
    return move.leaving > move.staying ? total : -total;
  }

  Chain& chain_;
  Ensembles& ensembles_;
  EnsembleState& state_;
  Curves curves_;
  Sticks sticks_;
  std::vector<Members> members_;
  Members occupied_;
  std::vector<LogProbits> firing_;
};

}  // namespace

void split_or_merge(Chain& chain, Ensembles& ensembles) {
  constexpr int proposals = 2;
  SplitMerge moves(chain, ensembles);
  for (int proposal = 0; proposal < proposals; ++proposal) {
    random::index_below(chain.stream, 2) == 0 ? moves.split() : moves.merge();
  }
}

}  // namespace cytobayes::calcium
