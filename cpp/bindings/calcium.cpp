#include "bindings/bindings.hpp"

namespace cytobayes::bindings {

void register_calcium(py::module_) {}

}  // namespace cytobayes::bindings
