#include "bindings/bindings.hpp"

namespace cytobayes::bindings {

void register_migration(py::module_) {}

}  // namespace cytobayes::bindings
