#include "calcium/posterior/partition.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "parallel/threads.hpp"

namespace cytobayes::calcium {
namespace {

constexpr std::size_t starts = 6;
constexpr double negligible = 1e-7;

// A partition with its contingency table against each draw. With f(n) = n log n, and up to a
// constant and a factor, the mean variation of information is sum f(size) - 2 mean sum f(cell).
class Search {
 public:
  Search(Draws draws, std::size_t neurons, std::size_t kinds, Labels start)
      : draws_(draws),
        neurons_(neurons),
        count_(draws.size() / neurons),
        kinds_(kinds),
        room_(kinds + 8),
        labels_(std::move(start)),
        sizes_(room_),
        cells_(count_ * kinds * room_),
        f_(neurons + 2) {
    for (std::size_t n = 1; n < f_.size(); ++n)
      f_[n] = static_cast<double>(n) * std::log(static_cast<double>(n));
    for (std::size_t i = 0; i < neurons; ++i) count_neuron(i, +1);
  }

  void descend() {
    while (move_neurons() || merge_best_pair()) {
    }
  }

  double loss() const {
    double sizes = 0, cells = 0;
    for (const auto size : sizes_) sizes += f_[size];
    for (const auto cell : cells_) cells += f_[cell];
    return sizes - 2 * cells / static_cast<double>(count_);
  }

  const Labels& labels() const { return labels_; }

 private:
  std::int32_t* cells_of(std::size_t draw, std::size_t i) {
    return &cells_[(draw * kinds_ + draws_[draw * neurons_ + i]) * room_];
  }

  void count_neuron(std::size_t i, int change) {
    sizes_[labels_[i]] += change;
    for (std::size_t draw = 0; draw < count_; ++draw) cells_of(draw, i)[labels_[i]] += change;
  }

  // The occupied clusters, and one empty one if there is room.
  std::vector<std::size_t> candidates() const {
    std::vector<std::size_t> found;
    bool has_empty = false;
    for (std::size_t k = 0; k < room_; ++k) {
      if (sizes_[k] > 0 || !std::exchange(has_empty, true)) found.push_back(k);
    }
    return found;
  }

  bool move_neurons() {
    bool moved = false;
    for (std::size_t i = 0; i < neurons_; ++i) {
      count_neuron(i, -1);
      const auto own = static_cast<std::size_t>(labels_[i]);
      const std::vector<std::size_t> clusters = candidates();
      Vector gains(room_);
      for (std::size_t draw = 0; draw < count_; ++draw) {
        const std::int32_t* cells = cells_of(draw, i);
        for (const std::size_t k : clusters) gains[k] += f_[cells[k] + 1] - f_[cells[k]];
      }
      const auto cost = [&](std::size_t k) {
        return f_[sizes_[k] + 1] - f_[sizes_[k]] - 2 * gains[k] / static_cast<double>(count_);
      };
      const std::size_t best = std::ranges::min(clusters, {}, cost);
      if (cost(best) < cost(own) - negligible) {
        labels_[i] = static_cast<int>(best);
        moved = true;
      }
      count_neuron(i, +1);
    }
    return moved;
  }

  bool merge_best_pair() {
    const auto joined = [&](int first, int second) {
      return f_[first + second] - f_[first] - f_[second];
    };
    Vector gains(room_ * room_);
    for (std::size_t row = 0; row < count_ * kinds_; ++row) {
      const std::int32_t* cells = &cells_[row * room_];
      for (std::size_t a = 0; a < room_; ++a) {
        if (cells[a] == 0) continue;
        for (std::size_t b = 0; b < a; ++b) gains[a * room_ + b] += joined(cells[a], cells[b]);
      }
    }
    double least = -negligible;
    int from = -1, to = -1;
    for (std::size_t a = 0; a < room_; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const double cost =
            joined(sizes_[a], sizes_[b]) - 2 * gains[a * room_ + b] / static_cast<double>(count_);
        if (cost < least) {
          least = cost;
          from = static_cast<int>(a);
          to = static_cast<int>(b);
        }
      }
    }
    for (std::size_t i = 0; i < neurons_; ++i) {
      if (labels_[i] != from) continue;
      count_neuron(i, -1);
      labels_[i] = to;
      count_neuron(i, +1);
    }
    return from >= 0;
  }

  Draws draws_;
  std::size_t neurons_, count_, kinds_, room_;
  Labels labels_, sizes_, cells_;  // the cells are (draws, the draw's labels, our labels)
  Vector f_;
};

}  // namespace

void fill_similarity(Draws draws, std::size_t neurons, float* out, int threads) {
  const std::size_t count = draws.size() / neurons;
  std::vector<std::uint8_t> histories(draws.size());  // (neurons, count)
  for (std::size_t draw = 0; draw < count; ++draw) {
    for (std::size_t i = 0; i < neurons; ++i)
      histories[i * count + draw] = draws[draw * neurons + i];
  }
  parallel::for_each(neurons, threads, [&](std::size_t i) {
    out[i * neurons + i] = 1;
    for (std::size_t j = 0; j < i; ++j) {
      const std::uint8_t *first = &histories[i * count], *second = &histories[j * count];
      std::uint32_t together = 0;
      for (std::size_t draw = 0; draw < count; ++draw) {
        together += (first[draw] == second[draw]) & (first[draw] != alone);
      }
      out[i * neurons + j] = out[j * neurons + i] =
          static_cast<float>(together) / static_cast<float>(count);
    }
  });
}

Labels central_partition(Draws draws, std::size_t neurons, int threads) {
  const std::size_t count = draws.size() / neurons, kinds = std::ranges::max(draws) + 1u;
  std::vector<std::pair<double, Labels>> found(starts);
  parallel::for_each(starts, threads, [&](std::size_t start) {
    Labels labels(neurons);
    if (start > 0)
      std::ranges::copy(draws.subspan((start * count - 1) / (starts - 1) * neurons, neurons),
                        labels.begin());
    Search search(draws, neurons, kinds, std::move(labels));
    search.descend();
    found[start] = {search.loss(), search.labels()};
  });
  return std::ranges::min(found).second;
}

}  // namespace cytobayes::calcium
