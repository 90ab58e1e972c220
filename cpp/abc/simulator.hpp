// What the sampler asks of a model.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "cytobayes/random.hpp"
#include "cytobayes/simulator.hpp"

namespace cytobayes::abc {

struct Signature {
  std::string model;
  std::vector<std::string> parameters;
};

// A simulation that went wrong, with the parameters that caused it.
struct Failure : std::runtime_error {
  Failure(const Signature& signature, const double* values, const std::string& reason)
      : std::runtime_error(reason),
        signature(signature),
        values(values, values + signature.parameters.size()) {}

  Signature signature;
  std::vector<double> values;
};

struct Batch {
  std::span<const random::Key> keys;  // (simulations,)
  const double* parameters;           // (simulations, parameters)

  std::size_t size() const { return keys.size(); }
};

class Simulator {
 public:
  Simulator(Signature signature, std::size_t outputs, std::size_t batch)
      : signature(std::move(signature)), outputs(outputs), batch(batch) {}
  virtual ~Simulator() = default;

  // out is (simulations, outputs).
  virtual void simulate(const Batch& batch, double* out) const = 0;

  // The L1 distance of each simulation from `observed`. One that is sure to pass `tolerance` may
  // be abandoned, and given any value above it.
  virtual void manhattan(const Batch& batch, std::span<const double> observed, double tolerance,
                         double* distances) const;

  // The fewest proposals worth a batch. If it is below `batch`, each result must depend on its own
  // key alone.
  virtual std::size_t least_batch() const { return batch; }

  // simulate(), with a Failure in place of any output that is not finite.
  void simulate_finite(const Batch& batch, double* out) const;

  const double* parameters_of(const Batch& batch, std::size_t simulation) const {
    return batch.parameters + simulation * signature.parameters.size();
  }

  const Signature signature;
  const std::size_t outputs;
  const std::size_t batch;  // how many simulations it likes to be given at once
};

// Any number of simulations, spread over threads.
void simulate_all(const Simulator& simulator, const Batch& all, double* out, int threads);

// A C function pointer. `error`, if there is one, says why this thread's last call failed.
class FunctionSimulator final : public Simulator {
 public:
  using ErrorFunction = const char*();

  FunctionSimulator(Signature signature, std::size_t outputs, SimulatorFunction* function,
                    ErrorFunction* error, std::vector<double> data)
      : Simulator(std::move(signature), outputs, 1),
        function_(function),
        error_(error),
        data_(std::move(data)) {}

  void simulate(const Batch& batch, double* out) const override;

 private:
  SimulatorFunction* function_;
  ErrorFunction* error_;
  std::vector<double> data_;
};

}  // namespace cytobayes::abc
