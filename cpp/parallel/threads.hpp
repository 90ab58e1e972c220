// The only place that speaks OpenMP.
#pragma once

#include <cfenv>
#include <chrono>
#include <cstddef>
#include <functional>

namespace cytobayes::parallel {

bool has_openmp();

// OpenMP's current default, which OMP_NUM_THREADS and threadpoolctl set.
int openmp_threads();

// Makes it safe to fork after a parallel region. Call once.
void guard_fork();

// Runs `work` once on each of up to `threads` threads, and rethrows the first exception.
void on_threads(int threads, const std::function<void()>& work);

// Runs body(0), ..., body(count - 1), each on whichever thread is free.
void for_each(std::size_t count, int threads, const std::function<void(std::size_t)>& body);

// The same in runs of `length`, as body(first, end).
void for_runs(std::size_t count, std::size_t length, int threads,
              const std::function<void(std::size_t, std::size_t)>& body);

// While it lives, this thread rounds to nearest and takes subnormal numbers, which are slow, as
// zero. The caller's floating-point state comes back afterwards.
class FastFloats {
 public:
  FastFloats();
  ~FastFloats();
  FastFloats(const FastFloats&) = delete;
  FastFloats& operator=(const FastFloats&) = delete;

 private:
  [[maybe_unused]] unsigned control_;
  [[maybe_unused]] std::fenv_t environment_;
};

// The end of a call's time slice, after which Python gets to see Ctrl-C.
class Deadline {
 public:
  explicit Deadline(double seconds) : seconds_(seconds) {}
  bool passed() const {
    return std::chrono::duration<double>(Clock::now() - began_).count() > seconds_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point began_ = Clock::now();
  double seconds_;
};

}  // namespace cytobayes::parallel
