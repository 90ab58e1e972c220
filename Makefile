PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -type f -not -name '*.pyc')
INSTALL := $(BIN)/pip install --quiet --config-settings=build-dir=build/wheel

.PHONY: demo test lint bench

demo: .venv/has-library
	$(BIN)/cytobayes demo --out demo --overwrite

test: .venv/has-test
	$(BIN)/pytest -n 2

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(shell git ls-files '*.cpp' '*.hpp')

bench: .venv/has-bench
	$(BIN)/python bench/run.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-library: $(SOURCES) | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/has-%: $(SOURCES) | $(BIN)/pip
	$(INSTALL) '.[test,$*]'
	touch $@
