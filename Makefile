PYTHON ?= python3
PORT ?= 8000
WORKERS ?= 2
BIN := .venv/bin
AXE_VERSION := 4.14.1
AXE := .venv/axe-core/$(AXE_VERSION)

.PHONY: install axe demo test test-slow lint

# Only the accessibility tests need axe-core, so a machine without npm installs all the same.
install: .venv/installed $(if $(shell command -v npm),axe)

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@

axe: $(AXE)

$(AXE): | .venv/installed
	rm -rf $(@D) && mkdir $(@D)
	cd $(@D) && npm pack --loglevel=error axe-core@$(AXE_VERSION) && \
		tar -xzf axe-core-$(AXE_VERSION).tgz --strip-components=1 package/axe.min.js package/LICENSE
	touch $@

demo: .venv/installed
	$(BIN)/evalplatform demo --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal $(ARGS)

test-slow: install
	$(BIN)/pytest -m slow --numprocesses $(WORKERS) --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && export EVALPLATFORM_HOME="$$home" && \
		$(BIN)/mypy && $(BIN)/evalplatform makemigrations --check --dry-run
