#include "abc/sampler.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "parallel/threads.hpp"

namespace cytobayes::abc {
namespace {

// The proposals of one block that fell to one model.
struct Candidates {
  std::vector<std::int64_t> indices;
  std::vector<random::Key> keys;
  std::vector<double> points, parameters, results;

  void clear() {
    indices.clear();
    keys.clear();
    points.clear();
    parameters.clear();
  }
};

template <class T>
void append(std::vector<T>& to, const T* from, std::size_t count) {
  to.insert(to.end(), from, from + count);
}

void propose(const std::vector<Model>& models, const Proposal& proposal, random::Key stage,
             std::uint64_t begin, std::uint64_t end, std::vector<Candidates>& candidates) {
  const std::size_t widest = proposal.widest();
  for (Candidates& group : candidates) group.clear();
  for (std::uint64_t index = begin; index < end; ++index) {
    const random::Key key = random::split(stage, index);
    double point[most_dimensions];
    const auto model = proposal.draw(random::split(key, 0), point);
    if (!model) continue;
    Candidates& group = candidates[*model];
    group.indices.push_back(static_cast<std::int64_t>(index));
    group.keys.push_back(random::split(key, 1));
    double* quantile = point;
    for (const Prior& prior : models[*model].priors) {
      group.parameters.push_back(prior.fixed() ? prior.knots[0] : prior.value_at(*quantile++));
    }
    std::fill(quantile, point + widest, 0.0);
    append(group.points, point, widest);
  }
}

// One thread's finds, or all threads' together, in the order of their numbers.
Particles in_order(const std::vector<Particles>& parts, std::size_t widest, std::size_t width) {
  struct Row {
    std::int64_t index;
    const Particles* part;
    std::size_t at;
  };
  std::vector<Row> rows;
  for (const Particles& part : parts) {
    for (std::size_t at = 0; at < part.indices.size(); ++at) {
      rows.push_back({part.indices[at], &part, at});
    }
  }
  std::ranges::sort(rows, {}, &Row::index);
  Particles all{};
  all.results.reserve(rows.size() * width);
  for (const auto& [index, part, at] : rows) {
    all.indices.push_back(index);
    all.models.push_back(part->models[at]);
    append(all.points, part->points.data() + at * widest, widest);
    append(all.results, part->results.data() + at * width, width);
  }
  return all;
}

// Claims shrink towards the end of a share, so that the threads finish together and little is
// wasted.
std::size_t next_claim(const std::vector<Model>& models, const Share& share, std::uint64_t next,
                       std::uint64_t kept) {
  std::size_t least = 1;
  for (const Model& model : models) least = std::max(least, model.simulator->least_batch());
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  const double tries_each = real(next - share.begin + 1) / real(kept + 1);
  const double left =
      std::min(real(share.end) - real(next), (real(share.wanted) - real(kept)) * tries_each);
  const double claim = left / (2 * share.threads - 1);
  return static_cast<std::size_t>(std::clamp(claim, real(least), real(block_size(models))));
}

// Runs a share. evaluate(simulator, batch, out) writes `width` numbers for each simulation, and
// keep(numbers) says whether it stays. Threads claim blocks in order and finish what they claim,
// so the proposals tried have no gaps, and quick simulations gain no advantage.
template <class Evaluate, class Keep>
Particles run_share(const std::vector<Model>& models, const Proposal& proposal, const Share& share,
                    std::size_t width, Evaluate evaluate, Keep keep) {
  const std::size_t block = block_size(models), widest = proposal.widest();
  const parallel::Deadline deadline(share.seconds);
  std::atomic<std::uint64_t> next = share.begin, kept = 0;
  std::atomic<bool> failed = false;
  std::vector<Particles> parts;
  std::mutex parts_lock;

  parallel::on_threads(share.threads, [&] {
    std::vector<Candidates> candidates(models.size());
    Particles found{};
    try {
      found.results.reserve(block * width);
      do {
        const std::size_t claim = next_claim(models, share, next, kept);
        const std::uint64_t begin = next.fetch_add(claim);
        if (begin >= share.end) break;
        propose(models, proposal, share.key, begin, std::min(begin + claim, share.end), candidates);
        const std::size_t before = found.indices.size();
        for (std::size_t model = 0; model < models.size(); ++model) {
          Candidates& group = candidates[model];
          if (group.keys.empty()) continue;
          group.results.resize(group.keys.size() * width);
          evaluate(*models[model].simulator, Batch{group.keys, group.parameters.data()},
                   group.results.data());
          for (std::size_t i = 0; i < group.keys.size(); ++i) {
            if (!keep(&group.results[i * width])) continue;
            found.indices.push_back(group.indices[i]);
            found.models.push_back(static_cast<std::int64_t>(model));
            append(found.points, group.points.data() + i * widest, widest);
            append(found.results, &group.results[i * width], width);
          }
        }
        if (found.indices.size() > before) kept += found.indices.size() - before;
      } while (kept < share.wanted && !failed && !deadline.passed());
    } catch (...) {
      failed = true;
      throw;
    }
    const std::scoped_lock lock(parts_lock);
    parts.push_back(std::move(found));
  });

  Particles particles = in_order(parts, widest, width);
  particles.end = std::min(next.load(), share.end);
  return particles;
}

void measure(const Metric& metric, double tolerance, const Simulator& simulator, const Batch& batch,
             double* distances) {
  if (!metric.euclidean) return simulator.manhattan(batch, metric.observed, tolerance, distances);
  std::vector<double> out(batch.size() * simulator.outputs);
  simulator.simulate_finite(batch, out.data());
  const std::size_t width = metric.observed.size();
  if (metric.network) {
    std::vector<double> summaries(batch.size() * width);
    metric.network->apply(out.data(), batch.size(), summaries.data());
    out.swap(summaries);
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < width; ++j) {
      const double gap = out[i * width + j] - metric.observed[j];
      sum += gap * gap;
    }
    distances[i] = std::sqrt(sum);
  }
}

// The joint weights of Toni and Stumpf (2010), less the acceptance kernel:
// p(m) p(theta | m) / (chance of m * q(theta | m)), where p(theta | m) is 1 on the quantile scale.
void weigh(const std::vector<Model>& models, const Proposal& proposal, Particles& particles,
           int threads) {
  const std::size_t widest = proposal.widest();
  particles.log_weights.resize(particles.indices.size());
  for (std::size_t model = 0; model < models.size(); ++model) {
    const Mixture& mixture = proposal.mixtures[model];
    std::vector<std::size_t> rows;
    std::vector<double> points;
    for (std::size_t row = 0; row < particles.models.size(); ++row) {
      if (particles.models[row] != static_cast<std::int64_t>(model)) continue;
      rows.push_back(row);
      append(points, particles.points.data() + row * widest, mixture.dimensions);
    }
    if (rows.empty()) continue;
    std::vector<double> log_density(rows.size());
    mixture.log_density(points.data(), rows.size(), log_density.data(), threads);
    const double log_odds = std::log(models[model].probability / proposal.chances[model]);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      particles.log_weights[rows[i]] = log_odds - log_density[i];
    }
  }
}

}  // namespace

std::size_t block_size(const std::vector<Model>& models) {
  std::size_t largest = 1;
  for (const Model& model : models) largest = std::max(largest, model.simulator->batch);
  return largest;
}

Particles accept(const std::vector<Model>& models, const Proposal& proposal, const Metric& metric,
                 double tolerance, const Share& share) {
  Particles particles = run_share(
      models, proposal, share, 1,
      [&](const Simulator& simulator, const Batch& batch, double* distances) {
        measure(metric, tolerance, simulator, batch, distances);
      },
      [&](const double* distance) { return *distance <= tolerance; });
  weigh(models, proposal, particles, share.threads);
  return particles;
}

Particles tabulate(const std::vector<Model>& models, const Proposal& proposal, const Share& share) {
  return run_share(
      models, proposal, share, models.front().simulator->outputs,
      [](const Simulator& simulator, const Batch& batch, double* out) {
        simulator.simulate_finite(batch, out);
      },
      [](const double*) { return true; });
}

}  // namespace cytobayes::abc
