PORT ?= 8000
BIN := .venv/bin

.PHONY: install install-dev demo test lint

install: .venv/installed
	@scripts/system-packages run

install-dev: .venv/installed-dev
	@scripts/system-packages run test

demo: install
	$(BIN)/countersign demo --port $(PORT)

# The second run repeats, on PostgreSQL, the tests that use the database in their own process.
test: install-dev
	$(BIN)/pytest -n 2 --dist loadfile
	TEST_DATABASE=postgresql $(BIN)/pytest -n 2 --dist loadfile tests/portal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: requirements.lock pyproject.toml
	@scripts/python-packages requirements.lock
	@touch $@

.venv/installed-dev: requirements-dev.lock pyproject.toml
	@scripts/python-packages requirements-dev.lock
	@touch .venv/installed $@
