PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-all test-long

demo: .venv/base
	$(BIN)/teamlens demo teamlens-demo

test: .venv/dev
	$(BIN)/pytest -q -n 2

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the public corpora in ../shared, Chromium, and Ollama or micromamba.
test-all: lint .venv/extras
	$(BIN)/pytest -q -m "shared and not long"

# Has an environment of its own, because the train extra brings torch.
test-long: .venv-train/ready
	.venv-train/bin/pytest -q -m long

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/base

.venv/extras: .venv/dev
	$(BIN)/pip install -q -e ".[dev,media,cluster,eval]"
	touch $@

.venv-train/ready: pyproject.toml
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/pip install -q -e ".[dev,train,media,cluster,eval]"
	touch $@
