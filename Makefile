PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test test-slow lint

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@

demo: install
	$(BIN)/evalplatform demo --port $(PORT)

test: install
	$(BIN)/pytest $(ARGS)

test-slow: install
	$(BIN)/pytest -m slow $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && export EVALPLATFORM_HOME="$$home" && \
		$(BIN)/mypy && $(BIN)/evalplatform makemigrations --check --dry-run
