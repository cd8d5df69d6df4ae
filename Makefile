PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest lint

demo: .venv/installed
	$(BIN)/topickin demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist worksteal

# The same tests, or those in TESTS, on the oldest releases that pyproject.toml allows.
test-oldest: .venv/oldest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/oldest/numba .venv/oldest/bin/pytest -q -n 2 $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/installed

.venv/oldest/installed: .venv/installed-dev
	$(BIN)/uv pip compile -q pyproject.toml --extra serve --extra cluster --extra orc --extra sklearn \
		--resolution lowest-direct --only-binary :all: --no-deps --no-strip-extras --no-annotate -o .venv/oldest.txt
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install -q --python .venv/oldest --override .venv/oldest.txt -e ".[dev]"
	touch $@
