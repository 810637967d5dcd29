PYTHON ?= python3
VENV ?= .venv
CONFIG ?= catalog-sync.yaml
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# More workers than two cores, since tests also wait on servers.
PYTEST := $(BIN)/pytest --numprocesses 4 --dist worksteal --quiet

# Keeps Google's libraries from probing for a metadata server.
export NO_GCE_CHECK = true

.PHONY: install demo test test-slow test-reference lint format bench faults reference package pin

install: $(READY)

demo: $(READY)
	@$(BIN)/catalog-sync demo

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

# Where ../shared exists, these two stand-ins' tests also validate each exchange against the specs.
test-reference: $(READY)
	@test -d ../shared || { echo "../shared is missing. Put the specs and samples there." >&2; exit 1; }
	$(PYTEST) -m reference_data
	$(PYTEST) -m "not reference_data" tests/catalog_sandbox/collibra tests/catalog_sandbox/snowflake

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

faults: $(READY)
	SWEEP=1 HISTORIES=10000 $(PYTEST) tests/faults

BENCHMARKS ?= peer_crawl baseline scale through_functions every_flow one_event operations \
	change_latency many_dags warehouse_requests idle_products large_report cold_start

bench: $(READY)
	$(if $(filter peer_crawl,$(BENCHMARKS)),.ci/peers)
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name; done

reference: $(READY)
	$(BIN)/python -m catalog_sync.cli.reference > docs/reference.md

package: $(READY)
	$(BIN)/python -m catalog_sync.serverless.package "$(CONFIG)" functions dist/functions.zip

# The functions get the versions that the tests ran on, less what only commands and stand-ins use.
COMPILE := $(BIN)/uv pip compile pyproject.toml --no-header --no-annotate --quiet --python-version 3.15
NOT_DEPLOYED := annotated-doc graphql-core markdown-it-py mdurl pygments python-multipart rich \
	shellingham typer

pin: $(READY)
	$(COMPILE) --group dev --universal --upgrade --output-file requirements-dev.txt
	$(COMPILE) --constraint requirements-dev.txt --upgrade --python-platform linux \
		$(NOT_DEPLOYED:%=--no-emit-package %) --output-file functions/requirements.txt

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: make PYTHON=python3.15")'
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@
