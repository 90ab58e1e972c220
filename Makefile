PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc')
# Without isolation, a build reuses what the last one compiled.
INSTALL := $(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=build/$$BUILD
CORE_TESTS := tests/abc/test_inner_loop.py tests/calcium/test_kernels.py \
  tests/migration/test_simulator.py tests/migration/test_summaries.py \
  tests/migration/test_paper_method.py tests/migration/test_track_kernels.py \
  tests/migration/test_track_exactness.py::test_the_whole_sweep_passes_the_geweke_test \
  tests/migration/test_track_running.py::test_threads_within_a_chain_give_the_same_bits \
  tests/migration/test_track_running.py::test_any_threads_give_the_same_bits \
  tests/calcium/test_running.py::test_threads_within_a_chain_give_the_same_bits \
  tests/calcium/test_running.py::test_threads_and_executors_give_the_same_bits

.PHONY: demo test lint bench sanitize races

demo: .venv/has-library
	$(BIN)/cytobayes demo --out demo --overwrite

test: .venv/has-test
	$(BIN)/pytest -n 2

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(shell find cpp examples -name '*.?pp')

bench: .venv/has-bench
	$(BIN)/python bench/run.py

# Builds the core with clang, at this CPU's width: $(call sanitized,SANITIZERS,OPENMP)
sanitized = BUILD=$@; CXX=clang++ $(INSTALL) . --no-deps --upgrade --target build/$@-site \
  --config-settings=cmake.build-type=None --config-settings=install.strip=false \
  --config-settings=cmake.args="-DCYTOBAYES_TARGETS=baseline;-DCYTOBAYES_SANITIZE=$1;-DCYTOBAYES_OPENMP=$2"
RUN_CORE_TESTS = PYTHONPATH=build/$@-site OPENBLAS_NUM_THREADS=1 \
  $(BIN)/pytest -q -n 2 --capture=sys -k "not avx" $(CORE_TESTS)
comma := ,

sanitize: .venv/has-test
	$(call sanitized,address$(comma)undefined,OFF)
	LD_PRELOAD="$$(clang++ -print-file-name=libclang_rt.asan-$$(uname -m).so) libstdc++.so.6" \
	  ASAN_OPTIONS=detect_leaks=0 $(RUN_CORE_TESTS)

# Archer tells the sanitizer about OpenMP's barriers. Only GCC's runtime for it can be preloaded.
races: .venv/has-test
	$(call sanitized,thread,ON)
	LD_PRELOAD="$$(g++ -print-file-name=libtsan.so) libstdc++.so.6" \
	  OMP_TOOL_LIBRARIES="$$(clang++ -print-resource-dir)/../../libarcher.so" \
	  TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1" $(RUN_CORE_TESTS)

.venv/has-tools:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet scikit-build-core pybind11 cmake ninja
	touch $@

.venv/has-library: $(SOURCES) .venv/has-tools
	BUILD=wheel; $(INSTALL) .
	touch $@

.venv/has-%: $(SOURCES) .venv/has-tools
	BUILD=wheel; $(INSTALL) '.[test,$*]'
	touch $@
