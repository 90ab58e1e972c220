#include "calcium/sampler.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "calcium/ensembles.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::calcium {
namespace {

enum class Needs { kNothing, kEnsembles, kNoEnsembles };

struct Step {
  const char* name;
  void (*update)(Chain&);
  Needs needs;
  std::size_t every;  // sweeps
  double begins;      // as a share of the warm-up. Merging before the curves fit would merge all.

  bool suits(bool with_ensembles) const {
    return needs != (with_ensembles ? Needs::kNoEnsembles : Needs::kEnsembles);
  }
};

constexpr Step sweep[] = {
    {"flips", flip_spikes, Needs::kNothing, 1, 0},
    {"spikes", draw_spikes, Needs::kNothing, 5, 0},
    {"traits", update_traits, Needs::kNothing, 1, 0},
    {"amplitudes", update_amplitudes, Needs::kNothing, 1, 0},
    {"rates", update_rates, Needs::kNoEnsembles, 1, 0},
    {"curves", update_curves, Needs::kEnsembles, 2, 0},
    {"curve_prior", update_curve_prior, Needs::kEnsembles, 1, 0.1},
    {"labels", update_labels, Needs::kEnsembles, 1, 0},
    {"sticks", update_sticks, Needs::kEnsembles, 4, 0},
    {"stick_order", reorder_sticks, Needs::kEnsembles, 2, 0},
    {"split_merge", split_or_merge, Needs::kEnsembles, 1, 0.25},
};

double mean_of(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// In the order of MONITORS, in Python.
Vector monitors(Chain& chain) {
  const State& state = chain.state;
  double spikes = 0;
  for (const auto& train : state.spikes) spikes += static_cast<double>(train.size());
  Vector values{chain.log_likelihood(chain.current_fits(), state.traits), spikes};
  for (const Trait trait : {kNoise, kDecay, kRise, kStateNoise, kDrift})
    values.push_back(mean_of(state.traits[trait]));
  if (chain.model.has_ensembles()) {
    values.push_back(static_cast<double>(
        std::ranges::count_if(members_of(state), [](auto& on) { return !on.empty(); })));
    values.insert(values.end(), state.hypers.begin(), state.hypers.end());
  }
  return values;
}

// The spike count, noise and decay of evenly spaced neurons.
std::vector<float> neuron_monitors(const Chain& chain) {
  constexpr std::size_t most = 128;
  const std::size_t neurons = chain.model.neurons();
  std::vector<float> values;
  for (std::size_t i = 0; i < neurons; i += (neurons + most - 1) / most) {
    for (const double value :
         {chain.spike_count(i), chain.state.traits[kNoise][i], chain.state.traits[kDecay][i]}) {
      values.push_back(static_cast<float>(value));
    }
  }
  return values;
}

}  // namespace

Sampler::Sampler(Model model, State state, std::uint64_t seed,
                 const std::vector<std::uint64_t>& path, int threads)
    : chain_(std::make_unique<Chain>(
          std::move(model), std::move(state),
          std::accumulate(path.begin(), path.end(), random::key_of(seed), random::split),
          threads)) {
  const Sheet zeros(chain_->model.traces.rows(), chain_->model.frames());
  tally_ = {0,  zeros, zeros, zeros, zeros, zeros, Matrix(kTraits, Vector(chain_->model.neurons())),
            {}, {},    {}};
}

Sampler::~Sampler() = default;

const State& Sampler::state() const { return chain_->state; }

void Sampler::resume_tally(Tally tally) {
  bool suits = tally.traits.size() == kTraits && tally.traits[0].size() == chain_->model.neurons();
  for (const Sheet* sheet :
       {&tally.spikes, &tally.activity, &tally.calcium, &tally.calcium_square, &tally.baseline}) {
    suits =
        suits && sheet->rows() == tally_.spikes.rows() && sheet->frames() == tally_.spikes.frames();
  }
  if (!suits) throw std::invalid_argument("the tally does not have the shape of the traces");
  tally_ = std::move(tally);
}

void Sampler::begin_sweep() {
  chain_->random = random::Stream(random::split(chain_->key, chain_->state.sweep));
}

void Sampler::run(Schedule schedule, std::size_t until, double seconds) {
  const parallel::FastFloats fast;
  const parallel::Deadline deadline(seconds);
  Chain& chain = *chain_;
  for (std::size_t& done = chain.state.sweep; done < until;) {
    begin_sweep();
    chain.tuning = done < schedule.warmup;
    chain.tally = chain.tuning ? nullptr : &tally_;
    for (const Step& step : sweep) {
      const bool begun =
          static_cast<double>(done) >= step.begins * static_cast<double>(schedule.warmup);
      if (step.suits(chain.model.has_ensembles()) && begun && done % step.every == 0)
        step.update(chain);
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
  tally_.neurons.push_back(neuron_monitors(*chain_));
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
  chain_->tuning = false, chain_->tally = &tally_;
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
    logs.push_back(fit.log_likelihood(fit.log_noise, fit.log_gain) -
                   0.5 * fit.observed * std::log(2 * std::numbers::pi));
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
