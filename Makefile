PYTHON ?= python3
BIN := .venv/bin

# TensorFlow's start-up notes would bury the output.
export TF_CPP_MIN_LOG_LEVEL ?= 3

.PHONY: setup demo test lint

setup: .venv/.ready .venv/.pipelines

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# The tests compare with spaCy's parser. The recipes start from its word vectors.
.venv/.pipelines: .venv/.ready
	$(BIN)/python -m nli_zoo.download
	touch $@

demo: .venv/.ready
	$(BIN)/python recipes/demo.py

test: setup
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
