#include "calcium/settings.hpp"

#include <stdexcept>
#include <utility>

namespace cytobayes::calcium {

namespace {

Normal to_normal(const std::string& name, const Vector& pair) {
  if (pair.size() != 2) throw std::invalid_argument(name + ": a prior must be a mean and an s.d.");
  return {pair[0], pair[1]};
}

}  // namespace

void Settings::add(const std::string& name, std::vector<std::size_t> shape, Vector values) {
  arrays_[name] = {std::move(shape), std::move(values)};
}

const Settings::Array& Settings::find(const std::string& name, std::size_t dimensions) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end() || found->second.shape.size() != dimensions) {
    throw std::invalid_argument(name + " must be given, and " + std::to_string(dimensions) +
                                "-dimensional");
  }
  return found->second;
}

double Settings::number(const std::string& name) const { return find(name, 0).values[0]; }

std::size_t Settings::count(const std::string& name) const {
  const double value = number(name);
  if (!(value >= 0 && value < 0x1p53)) throw std::invalid_argument(name + " must be a count");
  return static_cast<std::size_t>(value);
}

Matrix Settings::matrix(const std::string& name) const {
  const auto& [shape, values] = find(name, 2);
  Matrix rows;
  for (const double* first = values.data(); rows.size() < shape[0]; first += shape[1]) {
    rows.emplace_back(first, first + shape[1]);
  }
  return rows;
}

Normal Settings::normal(const std::string& name) const {
  return to_normal(name, find(name, 1).values);
}

std::vector<Normal> Settings::normals(const std::string& name) const {
  std::vector<Normal> priors;
  for (const Vector& pair : matrix(name)) priors.push_back(to_normal(name, pair));
  return priors;
}

}  // namespace cytobayes::calcium
