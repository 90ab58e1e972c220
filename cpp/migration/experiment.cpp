#include "migration/experiment.hpp"

#include <algorithm>
#include <limits>

#include "migration/bundle.hpp"
#include "migration/summary.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::migration {
namespace {

using simd::Floats, simd::Ints, simd::lanes;

// Enough simulations to keep the lanes full as most are abandoned, unless that would take long.
std::size_t batch_for(const Design& design) {
  std::size_t work = 1;
  for (const auto& snapshot : design.snapshots) {
    work += (snapshot.gap.steps + 2) * snapshot.moving.size();
  }
  return std::clamp<std::size_t>((std::size_t{1} << 22) / work, 1, 32) * 16;
}

// Adds one row's term of eq. 5 to each lane's total. Inlined, it would sum through memory.
[[gnu::noinline]] void add_gaps(std::span<const Floats> row, const double* observed,
                                float* totals) {
  const auto gap = [&](std::size_t j) { return row[j] - static_cast<float>(observed[j]); };
  simd::store(totals, add_cha_srihari(simd::load(totals), row.size(), gap));
}

class Experiment final : public abc::Simulator {
 public:
  Experiment(Law law, std::shared_ptr<const Design> design)
      : Simulator(law.signature, design->rows * (design->edges.size() + 2 * design->moments),
                  batch_for(*design)),
        law_(std::move(law)),
        design_(std::move(design)),
        width_(outputs / design_->rows),
        sightings_(design_->rows) {
    std::size_t groups = 0;
    for (const auto& snapshot : design_->snapshots) {
      for (const auto& group : snapshot.groups) {
        sightings_[group.row] += static_cast<float>(group.shown);
        largest_group_ = std::max(largest_group_, group.cells.size());
        ++groups;
      }
    }
    pooled_ = groups > design_->rows;
  }

  std::size_t least_batch() const override { return std::min<std::size_t>(batch, 96); }

  void simulate(const abc::Batch& batch, double* out) const override {
    const parallel::FastFloats fast;
    std::vector<Floats> values(largest_group_), summary(outputs);
    for (std::size_t first = 0; first < batch.size(); first += lanes) {
      Bundle bundle = launch(batch, first);
      std::ranges::fill(summary, Floats{});
      for (const auto& snapshot : design_->snapshots) {
        bundle.advance(design_->wounds[snapshot.wound], snapshot.moving, snapshot.gap);
        for (const auto& group : snapshot.groups) {
          add(bundle, snapshot, group, values.data(), &summary[group.row * width_]);
        }
      }
      for (std::size_t row = 0; row < design_->rows; ++row) normalise(row, &summary[row * width_]);
      for (std::size_t lane = 0; lane < std::min(lanes, batch.size() - first); ++lane) {
        for (const Floats& statistic : summary) *out++ = statistic[lane];
      }
    }
  }

  // The distance only grows with each snapshot, so a simulation stops once it passes the tolerance,
  // and the last one still running takes over its lane.
  void manhattan(const abc::Batch& batch, std::span<const double> observed, double tolerance,
                 double* distances) const override {
    if (pooled_) return Simulator::manhattan(batch, observed, tolerance, distances);
    const parallel::FastFloats fast;
    std::vector<Floats> values(largest_group_), row(width_);
    std::vector<Bundle> bundles;
    for (std::size_t first = 0; first < batch.size(); first += lanes) {
      bundles.push_back(launch(batch, first));
    }
    std::vector<std::size_t> running(batch.size());  // the simulation in each lane
    for (std::size_t i = 0; i < batch.size(); ++i) running[i] = i;
    std::vector<float> totals(bundles.size() * lanes);

    for (const auto& snapshot : design_->snapshots) {
      for (std::size_t b = 0; b < simd::vectors_for(running.size()); ++b) {
        bundles[b].advance(design_->wounds[snapshot.wound], snapshot.moving, snapshot.gap);
        for (const auto& group : snapshot.groups) {
          std::ranges::fill(row, Floats{});
          add(bundles[b], snapshot, group, values.data(), row.data());
          normalise(group.row, row.data());
          add_gaps(row, &observed[group.row * width_], &totals[b * lanes]);
        }
      }
      for (std::size_t slot = running.size(); slot-- > 0;) {
        if (totals[slot] <= tolerance) continue;
        distances[running[slot]] = std::numeric_limits<double>::infinity();
        const std::size_t last = running.size() - 1;
        bundles[slot / lanes].adopt(slot % lanes, bundles[last / lanes], last % lanes);
        totals[slot] = totals[last];
        running[slot] = running[last];
        running.pop_back();
      }
    }
    for (std::size_t slot = 0; slot < running.size(); ++slot) {
      distances[running[slot]] = totals[slot];
    }
  }

 private:
  Bundle launch(const abc::Batch& batch, std::size_t first) const {
    const std::size_t cells = design_->origins.size();
    random::Key keys[lanes];
    const double* parameters[lanes];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::size_t simulation = std::min(first + lane, batch.size() - 1);
      keys[lane] = batch.keys[simulation];
      parameters[lane] = parameters_of(batch, simulation);
    }
    Bundle bundle(law_, cells);
    bundle.assign(keys, parameters);
    for (std::size_t cell = 0; cell < cells; ++cell) {
      bundle.place(cell, simd::broadcast(design_->start[2 * cell]),
                   simd::broadcast(design_->start[2 * cell + 1]));
      if (design_->choices[cell]) bundle.place_on_another(cell, design_->choices[cell]);
    }
    return bundle;
  }

  void add(Bundle& bundle, const Design::Snapshot& snapshot, const Design::Group& group,
           Floats* scratch, Floats* row) const {
    const std::span values(scratch, group.cells.size());
    bundle.distances(design_->wounds[snapshot.wound], group.cells, design_->origins.data(),
                     scratch);
    if (group.shown < values.size()) bundle.hide(values, group.shown);
    count_below<float, Floats>(
        design_->edges, values, Ints{} + static_cast<std::int32_t>(group.shown),
        [row](std::size_t j, Ints below) { row[j] += simd::to_floats(below); });
    if (!design_->moments) return;
    Floats sum{}, squares{};
    for (Floats value : values) {
      value = value == value ? value : Floats{};
      sum += value;
      squares = simd::fma(value, value, squares);
    }
    row[width_ - 2] += sum;
    row[width_ - 1] += squares;
  }

  void normalise(std::size_t index, Floats* row) const {
    to_shares(std::span(row, width_), sightings_[index]);
    if (!design_->moments) return;
    const Floats mean = row[width_ - 2];
    row[width_ - 1] = simd::sqrt(simd::max(simd::fma(-mean, mean, row[width_ - 1]), Floats{}));
  }

  Law law_;
  std::shared_ptr<const Design> design_;
  std::size_t width_;             // of a row
  std::vector<float> sightings_;  // in each row
  std::size_t largest_group_ = 0;
  bool pooled_;  // a row gathers several snapshots
};

}  // namespace

std::shared_ptr<abc::Simulator> make_simulator(Law law, std::shared_ptr<const Design> design) {
  return std::make_shared<Experiment>(std::move(law), std::move(design));
}

}  // namespace cytobayes::migration
