PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo example lint test test-services test-trino bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@

demo: install
	$(BIN)/evo demo "$$(mktemp -d)/shop"

# The project's root is the example company's workspace. Its database is made from a seed.
example: install
	$(BIN)/python -m evo.example
	$(BIN)/evo check

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint example
	$(BIN)/pytest -n 2 -m 'not services'

test-services: install
	$(BIN)/pytest -m services -k 'not trino'

test-trino: install
	$(BIN)/pytest -m services -k trino

bench: install
	for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || exit 1; done
