# find_package(cytobayes CONFIG) gives cytobayes::headers, for writing simulators in C++.
if(NOT TARGET cytobayes::headers)
  add_library(cytobayes::headers INTERFACE IMPORTED)
  target_include_directories(cytobayes::headers INTERFACE
                             "${CMAKE_CURRENT_LIST_DIR}/../../../include")
  target_compile_features(cytobayes::headers INTERFACE cxx_std_20)
endif()
