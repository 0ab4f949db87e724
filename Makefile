PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

# TensorFlow's start-up notes would bury the output.
export TF_CPP_MIN_LOG_LEVEL ?= 3

# Two test processes fill two cores, and their steps take longer to compile than to run.
QUICK := TF_NUM_INTRAOP_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	XLA_FLAGS="--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"

.PHONY: setup demo test lint

# The recipes start from spaCy's word vectors.
setup: .venv/.ready
	$(BIN)/python -m nli_zoo.download

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: .venv/.ready
	$(BIN)/python recipes/demo.py

# The tests compare with spaCy's parser.
test: .venv/.ready
	$(BIN)/python -m nli_zoo.download en_core_web_sm
	$(QUICK) $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
