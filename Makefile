# Each target sets up .venv first. `make study ARGS="replications=10000"` passes overrides on.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: study test lint api reference benchmark

study: .venv/.run
	$(BIN)/simstudy run $(ARGS)

test: .venv/.dev
	$(BIN)/python -m pytest -q -n auto $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

api: .venv/.dev
	$(BIN)/python -m scripts.api_reference

reference: .venv/.dev
	$(BIN)/python scripts/reference.py $(ARGS)

benchmark: .venv/.dev
	$(BIN)/python -m scripts.benchmark $(ARGS)

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.run

$(BIN)/pip:
	$(PYTHON) -m venv .venv
