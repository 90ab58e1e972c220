// The model's numbers and small arrays, by the names of CalciumModel's fields in Python, which
// declares their defaults and limits. Each part of the model reads those that it uses.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "linalg/vector.hpp"
#include "random/densities.hpp"

namespace cytobayes::calcium {

using linalg::Matrix, linalg::Vector;
using random::Normal;

class Settings {
 public:
  void add(const std::string& name, std::vector<std::size_t> shape, Vector values);

  // These throw std::invalid_argument if the setting is missing or has another shape.
  double number(const std::string& name) const;
  std::size_t count(const std::string& name) const;
  Matrix matrix(const std::string& name) const;
  Normal normal(const std::string& name) const;                // from (2): a mean and an s.d.
  std::vector<Normal> normals(const std::string& name) const;  // from (count, 2)

 private:
  struct Array {
    std::vector<std::size_t> shape;
    Vector values;  // in C order
  };

  const Array& find(const std::string& name, std::size_t dimensions) const;

  std::map<std::string, Array> arrays_;
};

}  // namespace cytobayes::calcium
