// What the bindings share: array types, and one register_* for each topic.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <stdexcept>
#include <vector>

namespace cytobayes::bindings {

namespace py = pybind11;
using namespace py::literals;

// Converted to contiguous T if it is not that already.
template <class T>
using Input = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Written in place, so its argument must be marked noconvert().
template <class T>
using Output = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> view(const Input<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::vector<T> to_vector(const Input<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

// Python words the errors that users see; this keeps a slip there from reaching memory.
inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

void register_machine(py::module_ module);
void register_random(py::module_ module);
void register_abc(py::module_ module);
void register_migration(py::module_ module);
void register_tracks(py::module_ module);
void register_calcium(py::module_ module);

}  // namespace cytobayes::bindings
