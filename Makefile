PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# pip compiles nothing here, so Python must keep the bytecode of what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo kernels test bounds oldest lint docs

demo: $(VENV)/installed
	$(BIN)/python -m skgaifman demo

# Compiled once here, or each test process and Dask worker would do it.
kernels: $(VENV)/installed
	$(BIN)/python -m tests.warm_up

# Two test processes fill the cores, and more threads would only wait for each other.
test: kernels
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

# The kernels' own tests, compiled so that an index out of bounds raises.
bounds: $(VENV)/installed
	OMP_NUM_THREADS=1 NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/bounds $(BIN)/python -m pytest -n 2 \
		tests/tasks tests/graph tests/features tests/evidence

# The tests, on the least version of each dependency that pyproject.toml allows.
oldest:
	$(PYTHON) -m venv build/oldest
	sed -nE '/^dependencies/,/^all/s/.*"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > build/oldest.txt
	build/oldest/bin/python -m pip install --quiet -r build/oldest.txt --editable . hypothesis networkx pytest pytest-xdist
	OMP_NUM_THREADS=1 NUMBA_CACHE_DIR=build/oldest/kernels build/oldest/bin/python -m pytest -n 2 -W default

docs: $(VENV)/installed
	$(BIN)/mkdocs build --strict

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The pinned torch goes in first, so that the package's range does not pick another.
$(VENV)/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile -r requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[all]"
	touch $@
