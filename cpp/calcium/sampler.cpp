#include "calcium/sampler.hpp"

#include <algorithm>
#include <iterator>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "calcium/filter/paths.hpp"
#include "calcium/firing/ensembles/ensembles.hpp"
#include "calcium/monitors.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::calcium {
namespace {

Steps sweep_of(FiringPrior& firing) {
  Steps sweep = firing.spike_steps();
  sweep.push_back({"weights", update_weights, 1});
  sweep.push_back({"atoms", update_atoms, 3});
  sweep.push_back({"traits", update_traits, 1});
  std::ranges::move(firing.own_steps(), std::back_inserter(sweep));
  return sweep;
}

}  // namespace

Sampler::Sampler(Model model, State state, FiringStates firing_states, std::uint64_t seed,
                 const std::vector<std::uint64_t>& path, int threads)
    : chain_(std::make_unique<Chain>(
          std::move(model), std::move(state),
          std::accumulate(path.begin(), path.end(), random::key_of(seed), random::split), threads)),
      firing_states_(std::move(firing_states)),
      firing_(choose_firing_prior(chain_->model.settings, firing_states_)),
      sweep_(sweep_of(*firing_)) {
  firing_->check(chain_->model);
  for (Sheet* sums : tally_.sheets()) *sums = Sheet(chain_->model.rows(), chain_->model.frames());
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
    chain.tuning = done < schedule.warmup;
    chain.settling = 3 * done < schedule.warmup;
    chain.tally = chain.tuning ? nullptr : &tally_;
    for (const Step& step : sweep_) {
      const bool begun =
          static_cast<double>(done) >= step.begins * static_cast<double>(schedule.warmup);
      if (begun && done % step.every == 0) step.update(chain);
    }
    ++done;
    if (!chain.tuning && (done - schedule.warmup) % schedule.thinning == 0) record_draw();
    if (deadline.passed()) break;
  }
}

void Sampler::draw_paths() {
  calcium::add_paths(chain_->system, chain_->state.traits, chain_->stream.bits(), tally_);
}

void Sampler::record_draw() {
  const State& state = chain_->state;
  draw_paths();
  for (std::size_t trait = 0; trait < kTraits; ++trait) {
    Vector& sums = tally_.traits[trait];
    std::ranges::transform(sums, state.traits[trait], sums.begin(), std::plus{});
  }
  tally_.monitors.push_back(monitors(*chain_, *firing_));
  tally_.neurons.push_back(neuron_monitors(state));
  tally_.stretches.push_back(stretch_monitors(state, chain_->model.frames()));
  tally_.labels.push_back(firing_->labels());
}

std::vector<std::string> Sampler::step_names(const Settings& settings) {
  FiringStates unused;
  const auto firing = choose_firing_prior(settings, unused);
  std::vector<std::string> names;
  for (const Step& step : sweep_of(*firing)) names.push_back(step.name);
  return names;
}

void Sampler::update(const std::vector<std::string>& steps) {
  const parallel::FastFloats fast;
  begin_sweep();
  chain_->tuning = chain_->settling = false;
  chain_->tally = &tally_;
  for (const std::string& name : steps) {
    const auto step = std::ranges::find(sweep_, name, &Step::name);
    if (step == sweep_.end()) throw std::invalid_argument("this model has no step called " + name);
    step->update(*chain_);
  }
  ++chain_->state.sweep;
}

Vector Sampler::log_likelihoods() {
  Vector logs;
  for (const FilterSums& sums : filter_sums(chain_->system, chain_->state.traits)) {
    logs.push_back(sums.log_likelihood() - 0.5 * sums.observed * std::log(2 * std::numbers::pi));
  }
  return logs;
}

Matrix Sampler::label_log_weights() const {
  const auto* ensembles = dynamic_cast<const Ensembles*>(firing_.get());
  if (!ensembles) throw std::invalid_argument("this model has no ensembles");
  const parallel::FastFloats fast;
  return calcium::label_log_weights(*chain_, *ensembles);
}

void Sampler::add_paths() {
  begin_sweep();
  draw_paths();
}

}  // namespace cytobayes::calcium
