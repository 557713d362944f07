PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint docs pins

demo: .venv/.installed
	$(BIN)/praxigram demo -o praxigram-demo

# The tests already use every core, so OpenBLAS's threads would only compete with them.
test: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/python -m sphinx --quiet --fail-on-warning docs build/site

# Needs uv. Keeps the pins that still satisfy pyproject.toml.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,cluster,live,video,realsense]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/.installed
