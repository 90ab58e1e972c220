#include "bindings/bindings.hpp"
#include "random/normals.hpp"

namespace cytobayes::bindings {

void register_random(py::module_ module) {
  module.def(
      "normals",
      [](std::uint64_t seed, Output<float> out, int threads) {
        require(out.ndim() == 2, "out must be (streams, draws)");
        float* data = out.mutable_data();
        const std::size_t streams = out.shape(0), draws = out.shape(1);
        const py::gil_scoped_release release;
        random::fill_normals(seed, streams, draws, data, threads);
      },
      "seed"_a, "out"_a.noconvert(), "threads"_a);
}

}  // namespace cytobayes::bindings
