// What a simulator written in C++ needs in order to run under cytobayes.abc.
#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "cytobayes/random.hpp"

namespace cytobayes {

// The C signature of a compiled simulator. It is called from many threads at once.
using SimulatorFunction = int(const double* parameters, const double* data, std::uint64_t seed,
                              double* out);

// Not 0, which is what a numba cfunc returns when it raises.
inline constexpr int success = 1;

}  // namespace cytobayes

// Exports void function(const double* parameters, const double* data, random::Stream&, double* out)
// under the C name `symbol`. What it throws reaches Python through a second export, symbol_error.
#define CYTOBAYES_SIMULATOR(symbol, function)                                              \
  static thread_local std::string symbol##_message;                                        \
  extern "C" [[gnu::visibility("default")]] const char* symbol##_error() {                 \
    return symbol##_message.c_str();                                                       \
  }                                                                                        \
  extern "C" [[gnu::visibility("default")]] int symbol(                                    \
      const double* parameters, const double* data, std::uint64_t seed, double* out) try { \
    ::cytobayes::random::Stream stream(seed);                                              \
    function(parameters, data, stream, out);                                               \
    return ::cytobayes::success;                                                           \
  } catch (const std::exception& error) {                                                  \
    symbol##_message = error.what();                                                       \
    return 0;                                                                              \
  }
