#include <string>

#include "bindings/bindings.hpp"
#include "parallel/threads.hpp"

namespace cytobayes::bindings {
namespace {

// The targets that this CPU and its operating system can run, the best last.
std::vector<std::string> supported_targets() {
  std::vector<std::string> targets{"baseline"};
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return targets;
  targets.push_back("avx2");
  if (HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl")) {
    targets.push_back("avx512");
  }
#endif
  return targets;
}

}  // namespace

void register_machine(py::module_ module) {
  parallel::guard_fork();
  parallel::openmp_threads();  // LLVM's runtime pins this thread on first use: let that be now
  module.def("supported_targets", supported_targets);
  module.def("has_openmp", parallel::has_openmp);
  module.def("openmp_threads", parallel::openmp_threads);
}

}  // namespace cytobayes::bindings
