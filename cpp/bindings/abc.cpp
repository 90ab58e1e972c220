#include "bindings/bindings.hpp"

namespace cytobayes::bindings {

void register_abc(py::module_) {}

}  // namespace cytobayes::bindings
