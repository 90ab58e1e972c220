#include "bindings/bindings.hpp"

PYBIND11_MODULE(CYTOBAYES_MODULE, module) {
  using namespace cytobayes::bindings;
  module.attr("version") = CYTOBAYES_VERSION;
  register_machine(module.def_submodule("machine"));
  register_random(module.def_submodule("random"));
  register_abc(module.def_submodule("abc"));
  register_migration(module.def_submodule("migration"));
  register_tracks(module.def_submodule("tracks"));
  register_calcium(module.def_submodule("calcium"));
}
