RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c '$(RECENT)' 2>/dev/null && echo $$name && break; done)
VENV ?= .venv
PY := $(VENV)/bin/python
PIP := $(PY) -m pip install --quiet --disable-pip-version-check

.PHONY: run test test-libraries lint bench lock

run: $(VENV)/run.stamp
	@$(PY) -m revimp run

test: $(VENV)/test.stamp
	$(PY) -m pytest -n auto

# The tests that lean most on other libraries, for trying another Python or other versions in an environment of their own:
#     make test-libraries VENV=.venv/oldest LOCK=oldest PYTHON=python3.11
LOCK ?= test
test-libraries: $(VENV)/$(LOCK).stamp
	NUMBA_CACHE_DIR=$(VENV)/numba $(PY) -m pytest -n auto tests/shuffle tests/methods tests/reading tests/tables

lint: $(VENV)/test.stamp
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(VENV)/bin/snakefmt --check Snakefile rules
	$(VENV)/bin/lint-imports

bench: $(VENV)/bench.stamp
	$(PY) -m benchmarks --write

$(PY):
	@"$(PYTHON)" -c '$(RECENT)' 2>/dev/null || { \
		echo "revimp needs Python 3.11 or later, and found none. Install one, or name it: make PYTHON=/path/to/python3" >&2; \
		exit 1; }
	"$(PYTHON)" -m venv $(VENV)

$(VENV)/%.stamp: locks/%.txt pyproject.toml | $(PY)
	$(PIP) --no-deps --requirement $<
	$(PIP) --no-deps --editable .
	@touch $@

# Needs uv. Of run, test and bench, each holds the one before it, at the same versions. oldest holds the lower bounds.
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(COMPILE) --group test --group bench -o locks/bench.txt
	$(COMPILE) --group test --constraint locks/bench.txt -o locks/test.txt
	$(COMPILE) --constraint locks/bench.txt -o locks/run.txt
	{ sed -nE 's/^    "(.+)>=(.+)",$$/\1==\2/p' pyproject.toml; echo xgboost-cpu==3.0.0; } | \
		$(filter-out --universal,$(COMPILE)) --group test --constraint - -o locks/oldest.txt
