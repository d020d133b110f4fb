PORT ?= 8000
BIN := .venv/bin

.PHONY: install install-dev demo test test-deployment lint

install: .venv/installed
	@scripts/system-packages run

install-dev: .venv/installed-dev
	@scripts/system-packages run test

demo: install
	$(BIN)/countersign demo --port $(PORT)

# Three processes on two cores, since many tests wait for a server. The slow files are early, and stay so.
PYTEST := $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

DEPLOYMENT := $(addprefix tests/faults/test_,backup.py compose.py embedded.py installing.py) tests/portal/access

test: install-dev
	$(PYTEST) $(addprefix --ignore=,$(DEPLOYMENT))

# What would take `make test` past ten minutes: whole deployments, every route, and the portal again on PostgreSQL.
test-deployment: install-dev
	$(PYTEST) $(DEPLOYMENT)
	TEST_DATABASE=postgresql $(PYTEST) tests/portal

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
