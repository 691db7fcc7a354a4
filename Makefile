PYTHON ?= python3
BIN := .venv/bin
# Flags for `mcp-index up` or pytest, as in: make run ARGS="--port 9000"
ARGS ?=

.PHONY: setup run test lint lock sandbox

setup: .venv/.runtime sandbox

run: setup
	@exec $(BIN)/mcp-index up $(ARGS)

test: .venv/.development sandbox
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version 3.11
lock: .venv/.runtime
	$(LOCK) pyproject.toml --all-extras -o requirements-dev.lock
	$(LOCK) pyproject.toml -c requirements-dev.lock -o requirements.lock
	$(LOCK) pyproject.toml -c requirements-dev.lock --extra provenance -o requirements-production.lock

sandbox: .venv/.runtime
	@$(BIN)/python -m index_site.sandbox_setup

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=/path/to/python")'
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --no-compile --no-deps
# On every core, which pip would not use. A dependency's file that does not compile is one that is never imported.
COMPILE := $(BIN)/python -m compileall -qq -j 0 .venv/lib index_site scanner scoring >/dev/null 2>&1 || true
.venv/.runtime: requirements.lock pyproject.toml | $(BIN)/python
	@echo "Installing dependencies into .venv ..."
	@$(INSTALL) --require-hashes -r requirements.lock
	@$(INSTALL) --editable .
	@$(COMPILE)
	@touch $@

.venv/.development: requirements-dev.lock .venv/.runtime
	@echo "Installing development tools into .venv ..."
	@$(INSTALL) --require-hashes -r requirements-dev.lock
	@$(COMPILE)
	@touch $@
