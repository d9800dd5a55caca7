VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
ENVIRONMENT := .venv/python-$(VERSION)

.PHONY: demo test lint docs benchmarks

demo: .venv/installed
	$(BIN)/curator run datasets/thermoelectrics.csv -r thermoelectric -o out

test: .venv/installed-test
	$(BIN)/pytest -q -rs -n auto --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/curator rules --reference > docs/reference.md
	$(BIN)/curator rules --schema > docs/rules.schema.json
	$(BIN)/python scripts/build_api_reference.py > docs/api.md

benchmarks: .venv/installed-bench .venv/peers
	$(BIN)/python -m benchmarks --peer-python .venv/peers/bin/python

# These peers need older libraries than curator does.
.venv/peers: | $(ENVIRONMENT)
	$(BIN)/python -m venv $@
	$@/bin/pip install --quiet matminer CBFV "setuptools<80"

# The version is in the target's name, so an environment of another Python is replaced.
$(ENVIRONMENT):
	@$(PYTHON) -c 'import ensurepip, sys; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null || \
	  { echo "Install Python $(VERSION) with venv (such as by 'uv python install $(VERSION)'), or pass its path: make PYTHON=PATH" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/installed: pyproject.toml | $(ENVIRONMENT)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(ENVIRONMENT)
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
