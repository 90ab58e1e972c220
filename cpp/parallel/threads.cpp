#include "parallel/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace cytobayes::parallel {

#ifdef _OPENMP
bool has_openmp() { return true; }
int openmp_threads() { return omp_get_max_threads(); }

void guard_fork() {
  // A child of libgomp waits forever for threads that it did not inherit, so they end first.
  // LLVM's runtime, which defines KMP_VERSION_MAJOR, has fork handlers of its own.
#ifndef KMP_VERSION_MAJOR
  pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
#endif
}
#else
bool has_openmp() { return false; }
int openmp_threads() { return 1; }
void guard_fork() {}
#endif

namespace {

// Under OMP_PROC_BIND or OMP_PLACES, OpenMP pins every team to the same first few cores, so chains
// that run side by side would share them. A team takes the cores of its caller instead.
class CallersCores {
#if defined(_OPENMP) && defined(__linux__)
 public:
  CallersCores() {
    known_ = omp_get_proc_bind() != omp_proc_bind_false &&
             sched_getaffinity(0, sizeof cores_, &cores_) == 0;
  }
  void adopt() const {
    if (known_) sched_setaffinity(0, sizeof cores_, &cores_);
  }

 private:
  cpu_set_t cores_;
  bool known_;
#else
 public:
  void adopt() const {}
#endif
};

}  // namespace

void on_threads(int threads, const std::function<void()>& work) {
  if (threads <= 1) return work();
  std::exception_ptr failure;
  std::atomic_flag failed;
  const CallersCores cores;
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
  {
    cores.adopt();
    try {
      work();
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  on_threads(static_cast<int>(std::min<std::size_t>(threads, count)), [&] {
    for (std::size_t index; (index = next++) < count;) body(index);
  });
}

void for_runs(std::size_t count, std::size_t length, int threads,
              const std::function<void(std::size_t, std::size_t)>& body) {
  for_each((count + length - 1) / length, threads,
           [&](std::size_t run) { body(run * length, std::min(count, (run + 1) * length)); });
}

#ifdef __x86_64__
FastFloats::FastFloats() : control_(_mm_getcsr()) {
  _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | 0x0040 /* denormals are zero */);
}
FastFloats::~FastFloats() { _mm_setcsr(control_); }
#else
FastFloats::FastFloats() {
  std::feholdexcept(&environment_);
  std::fesetround(FE_TONEAREST);
}
FastFloats::~FastFloats() { std::fesetenv(&environment_); }
#endif

}  // namespace cytobayes::parallel
