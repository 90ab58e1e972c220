#include "calcium/sampler.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "calcium/ensembles.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::calcium {
namespace {

constexpr std::size_t never = 0;

struct Step {
  const char* name;
  void (*update)(Chain&);
  std::size_t every[2];  // sweeps: without ensembles, and with them
  double begins;  // as a share of the warm-up. Merging before the curves fit would merge all.

  bool suits(bool with_ensembles) const { return every[with_ensembles] != never; }
};

// Without ensembles the spikes mix slowest, and the full scan repays its cost in every sweep.
constexpr Step sweep[] = {
    {"flips", flip_spikes, {never, 1}, 0},
    {"spikes", draw_spikes, {1, 5}, 0},
    {"weights", update_weights, {1, 1}, 0},
    {"atoms", update_atoms, {3, 3}, 0},
    {"traits", update_traits, {1, 1}, 0},

    {"bursts", update_bursts, {1, never}, 0.1},
    {"curves", update_curves, {never, 2}, 0},
    {"curve_prior", update_curve_prior, {never, 1}, 0.1},
    {"labels", update_labels, {never, 1}, 0.15},
    {"sticks", update_sticks, {never, 4}, 0},
    {"stick_order", reorder_sticks, {never, 3}, 0},
    {"split_merge", split_or_merge, {never, 1}, 0.3},
};

double mean_of(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// In the order of MONITORS, in Python.
Vector monitors(Chain& chain) {
  const State& state = chain.state;
  double spikes = 0;
  for (const auto& train : state.spikes) spikes += static_cast<double>(train.size());
  Vector values{total(chain.current_fits()).log_likelihood(), spikes};
  for (const Trait trait : {kNoise, kDecay, kRise, kStateNoise, kDrift})
    values.push_back(mean_of(state.traits[trait]));
  if (chain.model.has_ensembles()) {
    values.push_back(static_cast<double>(
        std::ranges::count_if(members_of(state), [](auto& on) { return !on.empty(); })));
    values.insert(values.end(), state.hypers.begin(), state.hypers.end());
  }
  return values;
}

constexpr std::size_t most_monitored = 128, stretch_frames = 300;

// The noise and decay of evenly spaced neurons.
std::vector<float> neuron_monitors(const State& state) {
  const std::size_t neurons = state.traits[kNoise].size();
  std::vector<float> values;
  for (std::size_t i = 0; i < neurons; i += (neurons + most_monitored - 1) / most_monitored) {
    for (const Trait trait : {kNoise, kDecay})
      values.push_back(static_cast<float>(state.traits[trait][i]));
  }
  return values;
}

// The spikes in stretches of single rows, spread over rows and time.
std::vector<float> stretch_monitors(const State& state, std::size_t frames) {
  const std::size_t rows = state.spikes.size(),
                    parts = std::max<std::size_t>(frames / stretch_frames, 1);
  std::vector<float> counts(std::min(rows * parts, most_monitored));
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const auto& train = state.spikes[index * rows / counts.size()];
    const auto start_of = [&](std::size_t part) {
      return std::ranges::lower_bound(train, static_cast<int>(part * frames / parts), {},
                                      &Spike::frame);
    };
    counts[index] = static_cast<float>(start_of(index % parts + 1) - start_of(index % parts));
  }
  return counts;
}

}  // namespace

Sampler::Sampler(Model model, State state, std::uint64_t seed,
                 const std::vector<std::uint64_t>& path, int threads)
    : chain_(std::make_unique<Chain>(
          std::move(model), std::move(state),
          std::accumulate(path.begin(), path.end(), random::key_of(seed), random::split),
          threads)) {
  for (Sheet* sums : tally_.sheets())
    *sums = Sheet(chain_->model.traces.rows(), chain_->model.frames());
  tally_.traits.assign(kTraits, Vector(chain_->model.neurons()));
}

Sampler::~Sampler() = default;

const State& Sampler::state() const { return chain_->state; }

void Sampler::resume_tally(Tally tally) {
  bool suits = tally.traits.size() == kTraits && tally.traits[0].size() == chain_->model.neurons();
  for (const Sheet* sheet : tally.sheets()) {
    suits =
        suits && sheet->rows() == tally_.spikes.rows() && sheet->frames() == tally_.spikes.frames();
  }
  if (!suits) throw std::invalid_argument("the tally does not have the shape of the traces");
  tally_ = std::move(tally);
}

void Sampler::begin_sweep() {
  chain_->stream = random::Stream(random::split(chain_->key, chain_->state.sweep));
}

void Sampler::run(Schedule schedule, std::size_t until, double seconds) {
  const parallel::FastFloats fast;
  const parallel::Deadline deadline(seconds);
  Chain& chain = *chain_;
  for (std::size_t& done = chain.state.sweep; done < until;) {
    begin_sweep();
    chain.tuning = done < schedule.warmup, chain.settling = 3 * done < schedule.warmup;
    chain.tally = chain.tuning ? nullptr : &tally_;
    for (const Step& step : sweep) {
      const bool begun =
          static_cast<double>(done) >= step.begins * static_cast<double>(schedule.warmup);
      const std::size_t every = step.every[chain.model.has_ensembles()];
      if (every != never && begun && done % every == 0) step.update(chain);
    }
    ++done;
    if (!chain.tuning && (done - schedule.warmup) % schedule.thinning == 0) record_draw();
    if (deadline.passed()) break;
  }
}

void Sampler::record_draw() {
  const State& state = chain_->state;
  calcium::add_paths(*chain_, tally_);
  for (std::size_t trait = 0; trait < kTraits; ++trait) {
    Vector& sums = tally_.traits[trait];
    std::ranges::transform(sums, state.traits[trait], sums.begin(), std::plus{});
  }
  tally_.monitors.push_back(monitors(*chain_));
  tally_.neurons.push_back(neuron_monitors(state));
  tally_.stretches.push_back(stretch_monitors(state, chain_->model.frames()));
  tally_.labels.push_back(state.labels);
}

std::vector<std::string> Sampler::step_names(bool with_ensembles) {
  std::vector<std::string> names;
  for (const Step& step : sweep) {
    if (step.suits(with_ensembles)) names.emplace_back(step.name);
  }
  return names;
}

void Sampler::update(const std::vector<std::string>& steps) {
  const parallel::FastFloats fast;
  begin_sweep();
  chain_->tuning = chain_->settling = false, chain_->tally = &tally_;
  for (const std::string& name : steps) {
    const Step* step =
        std::ranges::find(sweep, name, [](const Step& s) { return std::string(s.name); });
    if (step == std::end(sweep) || !step->suits(chain_->model.has_ensembles())) {
      throw std::invalid_argument("this model has no step called " + name);
    }
    step->update(*chain_);
  }
  ++chain_->state.sweep;
}

Vector Sampler::log_likelihoods() {
  Vector logs;
  for (const Fit& fit : filter(*chain_, chain_->state.traits)) {
    logs.push_back(fit.log_likelihood() - 0.5 * fit.observed * std::log(2 * std::numbers::pi));
  }
  return logs;
}

Matrix Sampler::label_log_weights() const {
  if (!chain_->model.has_ensembles()) throw std::invalid_argument("this model has no ensembles");
  const parallel::FastFloats fast;
  return calcium::label_log_weights(*chain_);
}

void Sampler::add_paths() {
  begin_sweep();
  calcium::add_paths(*chain_, tally_);
}

}  // namespace cytobayes::calcium
