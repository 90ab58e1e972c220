#include <algorithm>
#include <atomic>

#include "abc/sampler.hpp"
#include "bindings/bindings.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::bindings {
namespace {

using namespace abc;

// Calls function(parameters, keys), which returns (simulations, outputs).
class PythonSimulator final : public Simulator {
 public:
  PythonSimulator(Signature signature, std::size_t outputs, std::size_t batch,
                  py::function function)
      : Simulator(std::move(signature), outputs, batch), function_(std::move(function)) {}

  void simulate(const Batch& batch, double* out) const override {
    const py::gil_scoped_acquire acquire;
    const py::array_t<double> parameters({batch.size(), signature.parameters.size()},
                                         batch.parameters);
    const py::array_t<random::Key> keys(static_cast<py::ssize_t>(batch.size()), batch.keys.data());
    const auto result = function_(parameters, keys).cast<Input<double>>();
    require(view(result).size() == batch.size() * outputs, "the output has the wrong size");
    std::ranges::copy(view(result), out);
  }

 private:
  py::function function_;
};

void translate_failure(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    py::dict parameters;
    for (std::size_t i = 0; i < failure.values.size(); ++i) {
      parameters[py::str(failure.signature.parameters[i])] = failure.values[i];
    }
    const auto kind = py::module_::import("cytobayes._runtime.errors").attr("SimulationError");
    py::set_error(kind, kind(failure.signature.model, parameters, failure.what()));
  }
}

void register_simulators(py::module_ module) {
  py::class_<Signature>(module, "Signature", py::module_local())
      .def(py::init<std::string, std::vector<std::string>>());

  py::class_<Simulator, std::shared_ptr<Simulator>>(module, "Simulator", py::module_local())
      .def_readonly("outputs", &Simulator::outputs)
      .def("simulate", [](const Simulator& simulator, const Input<double>& parameters,
                          const Input<random::Key>& keys, int threads) {
        const Batch batch{view(keys), parameters.data()};
        require(view(parameters).size() == batch.size() * simulator.signature.parameters.size(),
                "parameters must be (simulations, parameters)");
        Output<double> out({batch.size(), simulator.outputs});
        double* data = out.mutable_data();
        {
          const py::gil_scoped_release release;
          simulate_all(simulator, batch, data, threads);
        }
        return out;
      });

  module.def("python_simulator",
             [](Signature signature, std::size_t outputs, std::size_t batch,
                py::function function) -> std::shared_ptr<Simulator> {
               require(batch > 0 && outputs > 0, "batch and outputs must be positive");
               return std::make_shared<PythonSimulator>(signature, outputs, batch, function);
             });
  module.def("function_simulator",
             [](Signature signature, std::size_t outputs, std::uintptr_t function,
                std::uintptr_t error, const Input<double>& data) -> std::shared_ptr<Simulator> {
               require(function != 0 && outputs > 0, "the function must not be null");
               return std::make_shared<FunctionSimulator>(
                   signature, outputs, reinterpret_cast<SimulatorFunction*>(function),
                   reinterpret_cast<FunctionSimulator::ErrorFunction*>(error), to_vector(data));
             });
}

void register_proposals(py::module_ module) {
  module.attr("LOGIT_REACH") = Prior::logit_reach;
  module.attr("MOST_DIMENSIONS") = most_dimensions;
  module.def("prior_values", [](const Input<double>& knots, const Input<double>& quantiles) {
    require(knots.size() > 1, "a free parameter has two knots or more");
    const Prior prior{to_vector(knots)};
    std::vector<double> values = to_vector(quantiles);
    for (double& value : values) value = prior.value_at(value);
    return to_array(values);
  });

  py::class_<Mixture>(module, "Mixture", py::module_local())
      .def(py::init([](const Input<double>& centres, const Input<double>& weights,
                       const Input<double>& cholesky, double wide_share) {
        require(centres.ndim() == 2 && weights.size() == centres.shape(0), "a weight per centre");
        const std::size_t dimensions = centres.shape(1);
        require(dimensions <= most_dimensions && view(cholesky).size() == dimensions * dimensions,
                "cholesky must be (dimensions, dimensions)");
        return Mixture(dimensions, to_vector(centres), to_vector(weights), to_vector(cholesky),
                       wide_share);
      }))
      .def("log_density", [](const Mixture& mixture, const Input<double>& points,
                             Output<double> out, int threads) {
        const std::size_t count = out.size();
        require(view(points).size() == count * mixture.dimensions, "points do not match out");
        double* data = out.mutable_data();
        const py::gil_scoped_release release;
        mixture.log_density(points.data(), count, data, threads);
      });

  py::class_<Proposal>(module, "Proposal", py::module_local())
      .def(py::init([](std::vector<double> chances, std::vector<Mixture> mixtures) {
        require(!chances.empty() && chances.size() == mixtures.size(), "a chance per mixture");
        return Proposal(std::move(chances), std::move(mixtures));
      }))
      .def("draw", [](const Proposal& proposal, std::uint64_t seed, Output<double> out,
                      int threads) {
        const std::size_t count = out.shape(0), width = proposal.widest(), run = 1024;
        require(static_cast<std::size_t>(out.size()) == count * width, "out has the wrong width");
        double* data = out.mutable_data();
        const py::gil_scoped_release release;
        std::atomic<bool> inside = true;
        parallel::for_runs(count, run, threads, [&](std::size_t first, std::size_t end) {
          for (std::size_t i = first; i < end && inside; ++i) {
            if (!proposal.draw(random::key_of(seed, i), data + i * width)) inside = false;
          }
        });
        return inside.load();
      });
}

void register_metrics(py::module_ module) {
  py::class_<Network>(module, "Network", py::module_local())
      .def(py::init([](const Input<double>& centre, const Input<double>& scale, double reach,
                       const std::vector<std::pair<Input<float>, Input<float>>>& layers) {
        require(centre.size() == scale.size(), "a scale per centre");
        Network network(to_vector(centre), to_vector(scale), reach);
        for (const auto& [weights, biases] : layers) {
          require(view(weights).size() == network.outputs() * biases.size(), "layers must chain");
          network.add_layer(view(weights), view(biases));
        }
        return network;
      }))
      .def("apply",
           [](const Network& network, const Input<double>& in, Output<double> out, int threads) {
             const std::size_t count = in.shape(0), run = 256;
             require(view(in).size() == count * network.inputs() &&
                         static_cast<std::size_t>(out.size()) == count * network.outputs(),
                     "the shapes do not match the network");
             double* data = out.mutable_data();
             const py::gil_scoped_release release;
             parallel::for_runs(count, run, threads, [&](std::size_t first, std::size_t end) {
               network.apply(in.data() + first * network.inputs(), end - first,
                             data + first * network.outputs());
             });
           });

  py::class_<Metric>(module, "Metric", py::module_local())
      .def(py::init(
          [](const Input<double>& observed, bool euclidean, std::optional<Network> network) {
            require(!network || (euclidean && network->outputs() == view(observed).size()),
                    "the network does not match the observed summary");
            return Metric{to_vector(observed), euclidean, std::move(network)};
          }));
}

// Hands the numbers to NumPy with no copy, as a table is large.
py::array_t<double> adopt(std::vector<double>&& values) {
  using Owned = std::vector<double>;
  auto* owned = new Owned(std::move(values));
  const py::capsule owner(owned, [](void* pointer) { delete static_cast<Owned*>(pointer); });
  return py::array_t<double>(static_cast<py::ssize_t>(owned->size()), owned->data(), owner);
}

// The arrays of a share's particles, with the number of the first proposal not yet tried.
py::tuple run_share(const std::vector<Model>& models, const Proposal& proposal,
                    const Metric* metric, double tolerance, const Share& share) {
  require(models.size() == proposal.mixtures.size(), "a mixture per model");
  const std::size_t outputs = models.front().simulator->outputs;
  for (std::size_t m = 0; m < models.size(); ++m) {
    const auto fixed = std::ranges::count_if(models[m].priors, &Prior::fixed);
    require(models[m].priors.size() - fixed == proposal.mixtures[m].dimensions &&
                models[m].simulator->outputs == outputs,
            "the models do not match the proposal");
  }
  if (metric) {
    require(outputs == (metric->network ? metric->network->inputs() : metric->observed.size()),
            "the metric does not match the models");
  }
  Particles found;
  {
    const py::gil_scoped_release release;
    found = metric ? accept(models, proposal, *metric, tolerance, share)
                   : tabulate(models, proposal, share);
  }
  const std::size_t rows = found.indices.size();
  return py::make_tuple(found.end, to_array(found.indices), to_array(found.models),
                        to_array(found.points).reshape({rows, proposal.widest()}),
                        adopt(std::move(found.results)).reshape({rows, metric ? 1 : outputs}),
                        to_array(found.log_weights));
}

}  // namespace

void register_abc(py::module_ module) {
  py::register_local_exception_translator(translate_failure);
  register_simulators(module);
  register_proposals(module);
  register_metrics(module);

  py::class_<Model>(module, "Model", py::module_local())
      .def(py::init([](std::shared_ptr<Simulator> simulator,
                       const std::vector<Input<double>>& priors, double probability) {
        require(simulator && priors.size() == simulator->signature.parameters.size(),
                "a prior per parameter");
        Model model{simulator, {}, probability};
        for (const auto& knots : priors) {
          require(knots.size() > 0, "a prior has a knot or more");
          model.priors.push_back({to_vector(knots)});
        }
        return model;
      }));
  py::class_<Share>(module, "Share", py::module_local())
      .def(py::init([](std::uint64_t seed, std::uint64_t stage, std::uint64_t begin,
                       std::uint64_t end, std::uint64_t wanted, double seconds, int threads) {
        return Share{random::key_of(seed, stage), begin, end, wanted, seconds, threads};
      }));
  module.def("block_size", block_size);
  module.def("run_share", run_share);
}

}  // namespace cytobayes::bindings
