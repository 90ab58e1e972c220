#include "calcium/firing/ensembles/allocation.hpp"

#include <algorithm>
#include <numeric>

namespace cytobayes::calcium {
namespace {

// These shape only the proposal.
constexpr double lone_share = 0.3;       // of splits that send one neuron off by itself
constexpr float prior_neurons = 4;       // how many neurons the whole ensemble's rate counts for
constexpr double smoothing = 0.7;        // a spike's reach, in lengths of the curves' kernel
constexpr double farthest_share = 0.15;  // the weight of a distant member, beside a near one

constexpr double rehearsed_share = 0.25;
constexpr int rehearsals = 4;

// A half's spikes so far, smoothed over time and shrunk towards the whole ensemble's.
class Half {
 public:
  Half(const Chain& chain, const Ensembles& ensembles, const Members& whole)
      : chain_(&chain), basis_(&ensembles.basis), place_(ensembles.basis[0].size()) {
    const double length = smoothing * std::exp(ensembles.state.hypers[kLength]);
    reach_ = static_cast<std::size_t>(std::fmin(length, 40)) + 1;
    for (std::size_t k = 1; k < 2 * reach_; ++k) {
      bump_.push_back(static_cast<float>(std::min(k, 2 * reach_ - k)) /
                      static_cast<float>(reach_ * reach_));
    }
    density_.assign(chain.model.frames() + bump_.size(), 1e-3f);
    for (const std::size_t i : whole)
      add_spikes(i, prior_neurons / static_cast<float>(whole.size()));
  }

  // A sign of -1 takes the neuron out again.
  void add(std::size_t i, float sign = 1) {
    add_spikes(i, sign);
    size_ += sign;
    for (std::size_t j = 0; j < place_.size(); ++j) place_[j] += sign * (*basis_)[i][j];
  }

  double log_affinity(std::size_t i) const {
    const double each = 1 / (size_ + prior_neurons);
    const double near = std::inner_product(place_.begin(), place_.end(), (*basis_)[i].begin(), 0.0);
    double logs = -spikes_ * each, product = farthest_share * size_ + std::max(near, 0.0);
    for (const Spike spike : chain_->state.spikes[i]) {
      product *= std::max(density_[spike.frame + reach_ - 1], 1e-3f) * each;
      if (product < 1e-200) {
        logs += std::log(product);
        product = 1;
      }
    }
    return logs + std::log(product);
  }

 private:
  void add_spikes(std::size_t i, float weight) {
    for (const Spike spike : chain_->state.spikes[i]) {
      for (std::size_t k = 0; k < bump_.size(); ++k) density_[spike.frame + k] += weight * bump_[k];
    }
    spikes_ += weight * static_cast<double>(chain_->state.spikes[i].size());
  }

  const Chain* chain_;
  const Matrix* basis_;
  Vector place_;
  std::vector<float> bump_, density_;
  std::size_t reach_;
  double size_ = 0, spikes_ = 0;
};

void shuffle(Chain& chain, Members& members, std::size_t from = 0) {
  for (std::size_t i = from; i + 1 < members.size(); ++i) {
    std::swap(members[i], members[i + random::index_below(chain.stream, members.size() - i)]);
  }
}

// The first two of `order` anchor the halves, and leaves(neuron, chance) decides for the rest.
double allocate(Chain& chain, const Ensembles& ensembles, const Members& order, auto leaves,
                Halves& halves) {
  Half staying(chain, ensembles, order), leaving = staying;
  staying.add(order[0]);
  leaving.add(order[1]);
  std::vector<Half*> homes(order.size());
  const auto place = [&](std::size_t next, auto decide) {
    const std::size_t i = order[next];
    if (homes[next]) homes[next]->add(i, -1);
    const double log_odds =
        std::clamp(leaving.log_affinity(i) - staying.log_affinity(i), -15.0, 15.0);
    const double chance = 1 / (1 + std::exp(-log_odds));
    (homes[next] = decide(i, chance) ? &leaving : &staying)->add(i);
    return homes[next] == &leaving ? chance : 1 - chance;
  };
  // One neuron predicts another too poorly to divide a long recording well, so some proposals start
  // from random halves and rehearse (Jain and Neal 2004).
  const int rounds = chain.stream.uniform() < rehearsed_share ? rehearsals : 0;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t next = 2; next < order.size(); ++next) {
      place(next, [&](std::size_t, double chance) {
        return chain.stream.uniform() < (round > 0 ? chance : 0.5);
      });
    }
  }
  halves = {{order[0]}, {order[1]}};
  double log_probability = std::log1p(-lone_share);
  for (std::size_t next = 2; next < order.size(); ++next) {
    log_probability += std::log(place(next, leaves));
    (homes[next] == &leaving ? halves.leaving : halves.staying).push_back(order[next]);
  }
  if (halves.leaving.size() == 1)
    log_probability = std::log(lone_share + std::exp(log_probability));
  // A split picks its anchors among all the neurons, and its reverse picks one in each half.
  const auto pairs = static_cast<double>(order.size() * (order.size() - 1));
  return log_probability +
         std::log(static_cast<double>(halves.staying.size() * halves.leaving.size()) / pairs);
}

}  // namespace

double draw_halves(Chain& chain, const Ensembles& ensembles, Members whole, Halves& halves) {
  shuffle(chain, whole);
  const bool lone = chain.stream.uniform() < lone_share;
  const auto leaves = [&](std::size_t, double chance) {
    return !lone && chain.stream.uniform() < chance;
  };
  return allocate(chain, ensembles, whole, leaves, halves);
}

double log_probability_of(Chain& chain, const Ensembles& ensembles, const Halves& halves) {
  Members order = halves.staying;
  order.insert(order.end(), halves.leaving.begin(), halves.leaving.end());
  std::swap(order[0], order[random::index_below(chain.stream, halves.staying.size())]);
  std::swap(
      order[1],
      order[halves.staying.size() + random::index_below(chain.stream, halves.leaving.size())]);
  shuffle(chain, order, 2);
  std::vector<bool> left(chain.model.neurons());
  for (const std::size_t i : halves.leaving) left[i] = true;
  Halves again;
  return allocate(
      chain, ensembles, order, [&](std::size_t i, double) -> bool { return left[i]; }, again);
}

}  // namespace cytobayes::calcium
