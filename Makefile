PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc')
# Without isolation, a build reuses what the last one compiled.
INSTALL := $(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=build/$$BUILD
CORE_TESTS := tests/abc/test_inner_loop.py tests/calcium/test_kernels.py \
  tests/migration/test_simulator.py tests/migration/test_summaries.py \
  tests/migration/test_paper_method.py

.PHONY: demo test lint bench sanitize races

demo: .venv/has-library
	$(BIN)/cytobayes demo --out demo --overwrite

test: .venv/has-test
	$(BIN)/pytest -n 2

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(shell find cpp examples -name '*.?pp')

bench: .venv/has-bench
	$(BIN)/python bench/run.py

# Each builds the core with clang and a sanitizer, at this CPU's width, and runs the core's tests.
sanitize: SANITIZERS := address,undefined
sanitize: RUNTIME := asan
sanitize: OPENMP := OFF
races: SANITIZERS := thread
races: RUNTIME := tsan
races: OPENMP := ON
sanitize races: .venv/has-test
	BUILD=$@; CXX=clang++ $(INSTALL) . --no-deps --upgrade --target build/$@-site \
	  -C cmake.build-type=None -C install.strip=false -C cmake.define.CYTOBAYES_TARGETS=baseline \
	  -C cmake.define.CYTOBAYES_OPENMP=$(OPENMP) -C cmake.define.CYTOBAYES_SANITIZE=$(SANITIZERS)
	PYTHONPATH=build/$@-site OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 \
	  TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1" \
	  LD_PRELOAD="$$(clang++ -print-file-name=libclang_rt.$(RUNTIME)-$$(uname -m).so) libstdc++.so.6" \
	  $(BIN)/pytest -q -n 2 --capture=sys -k "not avx" $(CORE_TESTS)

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
