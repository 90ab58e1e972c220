#include "abc/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "parallel/threads.hpp"

namespace cytobayes::abc {

void Simulator::simulate_finite(const Batch& batch, double* out) const {
  simulate(batch, out);
  for (std::size_t i = 0; i < batch.size(); ++i, out += outputs) {
    const auto finite = [](double x) { return std::abs(x) <= std::numeric_limits<double>::max(); };
    if (static_cast<std::size_t>(std::count_if(out, out + outputs, finite)) != outputs) {
      throw Failure(signature, parameters_of(batch, i), "its output holds NaN or infinity");
    }
  }
}

void Simulator::manhattan(const Batch& batch, std::span<const double> observed, double,
                          double* distances) const {
  std::vector<double> out(batch.size() * outputs);
  simulate_finite(batch, out.data());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < outputs; ++j) sum += std::abs(out[i * outputs + j] - observed[j]);
    distances[i] = sum;
  }
}

void simulate_all(const Simulator& simulator, const Batch& all, double* out, int threads) {
  parallel::for_runs(all.size(), simulator.batch, threads, [&](std::size_t first, std::size_t end) {
    const Batch batch{all.keys.subspan(first, end - first), simulator.parameters_of(all, first)};
    simulator.simulate_finite(batch, out + first * simulator.outputs);
  });
}

void FunctionSimulator::simulate(const Batch& batch, double* out) const {
  // An output that the function leaves unwritten is then caught like any other NaN.
  std::fill_n(out, batch.size() * outputs, std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const double* parameters = parameters_of(batch, i);
    const int status = function_(parameters, data_.data(), batch.keys[i], out + i * outputs);
    if (status == success) continue;
    throw Failure(
        signature, parameters,
        error_ ? error_() : "it raised, or returned " + std::to_string(status) + " in place of 1");
  }
}

}  // namespace cytobayes::abc
