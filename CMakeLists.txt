cmake_minimum_required(VERSION 3.20)
project(cytobayes VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)

option(CYTOBAYES_OPENMP "Use OpenMP where the compiler has it" ON)
option(CYTOBAYES_WERROR "Treat warnings as errors" OFF)
set(CYTOBAYES_SANITIZE "" CACHE STRING "Sanitizers, for a build that only this CPU will run")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(CYTOBAYES_TARGETS "baseline;avx2;avx512" CACHE STRING "CPU targets to build")
else()
  set(CYTOBAYES_TARGETS "baseline" CACHE STRING "CPU targets to build")
endif()
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE cpp cpp/include)
# Products are fused only where the code says fma, so AVX2 and AVX-512 give the same bits.
target_compile_options(settings INTERFACE -ffp-contract=off -fno-math-errno -Wall -Wextra
                                          $<$<BOOL:${CYTOBAYES_WERROR}>:-Werror>)
if(CYTOBAYES_SANITIZE)
  target_compile_options(settings INTERFACE -fsanitize=${CYTOBAYES_SANITIZE} -fno-sanitize-recover=all
                                            -march=native -gline-tables-only)
  set(flags_baseline -O1)
endif()
if(CYTOBAYES_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  target_link_libraries(settings INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cpp/(bindings|tests)/[^/]*$")
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/module.cpp$")

add_library(bindings OBJECT ${binding_sources})
target_link_libraries(bindings PRIVATE settings pybind11::module)

# One module per CPU target. They share no symbols, so the linker cannot hand an older CPU the
# AVX-512 copy of an inline function.
foreach(target IN LISTS CYTOBAYES_TARGETS)
  add_library(core_${target} OBJECT ${core_sources})
  target_link_libraries(core_${target} PRIVATE settings)
  target_compile_options(core_${target} PRIVATE ${flags_${target}})
  target_compile_definitions(core_${target} PRIVATE CYTOBAYES_CORE)

  pybind11_add_module(_${target} NO_EXTRAS cpp/bindings/module.cpp)
  target_compile_definitions(_${target} PRIVATE CYTOBAYES_MODULE=_${target}
                                                CYTOBAYES_VERSION="${PROJECT_VERSION}")
  target_link_libraries(_${target} PRIVATE settings bindings core_${target})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(_${target} PRIVATE
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cpp/cmake/exports.map")
  endif()
  install(TARGETS _${target} DESTINATION cytobayes/_core)
endforeach()

install(DIRECTORY cpp/include DESTINATION cytobayes)
install(FILES cpp/cmake/cytobayesConfig.cmake DESTINATION cytobayes/share/cmake/cytobayes)
