PYTHON ?= python3
BIN := .venv/bin
WAREHOUSES ?= .venv/warehouses

.PHONY: install demo example lint test test-slow test-services test-trino test-warehouses bench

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
	$(BIN)/pytest -n 2 -m 'not services and not slow'

test-slow: install
	$(BIN)/pytest -n 2 -m 'slow and not services'

test-services: install
	$(BIN)/pytest -m 'services and not warehouses' -k 'not trino'

test-trino: install
	$(BIN)/pytest -m services -k trino

# Each server needs other versions of DuckDB or sqlglot than evo does, so it has an environment of its own.
$(WAREHOUSES)/installed: pyproject.toml constraints.txt
	for name in drivers snowflake bigquery spark; do $(PYTHON) -m venv $(WAREHOUSES)/$$name || exit 1; done
	$(WAREHOUSES)/drivers/bin/pip install -q -c constraints.txt -e '.[dev,snowflake,bigquery,spark]'
	$(WAREHOUSES)/snowflake/bin/pip install -q 'fakesnow[server]==0.12.1' 'snowflake-connector-python<5'
	$(WAREHOUSES)/bigquery/bin/pip install -q bqemulator==1.4.0 duckdb==1.5.5 duckdb-extension-spatial==1.5.5 numpy \
		opentelemetry-api==1.46.1 opentelemetry-sdk==1.46.1 opentelemetry-exporter-otlp==1.46.1 \
		opentelemetry-instrumentation-fastapi==0.67b1 opentelemetry-instrumentation-grpc==0.67b1
	$(WAREHOUSES)/spark/bin/pip install -q --no-deps pyspark==4.3.0
	touch $@

test-warehouses: $(WAREHOUSES)/installed
	WAREHOUSES=$(abspath $(WAREHOUSES)) $(WAREHOUSES)/drivers/bin/pytest -m warehouses

bench: install
	missed=0; for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || missed=1; done; exit $$missed
