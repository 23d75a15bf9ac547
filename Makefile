PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: install demo test lint docs lock

install: .venv/.base

demo: .venv/.hf
	$(BIN)/longform demo

test: .venv/.test
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.base
	$(BIN)/python docs/make_commands.py > docs/commands.md

# Pins what is installed now. To upgrade, upgrade in .venv first.
lock: .venv/.dev
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: EXTRAS :=
.venv/.hf: EXTRAS := [hf]
.venv/.test: EXTRAS := [test]
.venv/.dev: EXTRAS := [hf,ray,test,dev]
.venv/.base .venv/.hf .venv/.test .venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable '.$(EXTRAS)'
	touch $@
