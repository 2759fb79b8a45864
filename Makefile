# `make run` and `make test` need only Python 3.11 or later, and make.

PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --quiet --disable-pip-version-check
PYTEST := -m pytest --quiet
OLD_POLARS := .venv/polars-1.44
LOWEST := .venv/lowest
# Between them, these call on every dependency.
LOWEST_TESTS := $(addprefix tests/cli/test_,commands.py signatures.py cohorts.py) \
	tests/io/test_any_format.py tests/test_foreign.py tests/test_selectors.py \
	tests/workflow/test_workflow.py::test_each_file_that_a_key_names_is_an_input_of_its_own_rule

R_ENV := $(CURDIR)/.venv-r
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
R_PYTHON := "$(CONDA)" run --prefix "$(R_ENV)" python

# The Python that has the peers. Name your own to measure those that conda-forge lacks.
PEER_PYTHON ?= $(if $(CONDA),$(R_PYTHON),$(BIN)/python)
PEER_ENV := $(if $(filter file,$(origin PEER_PYTHON)),$(if $(CONDA),.venv-r/peers,.venv/peers))

.PHONY: run test lint unit old-polars lowest wheel live parity bench clean
.NOTPARALLEL:

run: .venv/workflow
	$(BIN)/snakemake --snakefile workflow/Snakefile --cores all $(ARGS)

test: lint unit old-polars lowest wheel live

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow

unit: .venv/dev
	$(BIN)/python $(PYTEST) --numprocesses auto --maxprocesses 4 --ignore-glob 'parity/test_live_*'

old-polars: .venv/dev $(OLD_POLARS)
	PYTHONPATH="$(CURDIR)/$(OLD_POLARS)" $(BIN)/python $(PYTEST) --numprocesses auto \
		--maxprocesses 4 --ignore-glob 'parity/test_live_*' --ignore tests/workflow

# Later Pythons have no wheels of these versions.
ifeq ($(shell $(PYTHON) -c 'import sys; print(sys.version_info < (3, 13))'),True)
lowest: $(LOWEST)/ready
	NUMBA_CACHE_DIR="$(CURDIR)/$(LOWEST)/kernels" $(LOWEST)/bin/python $(PYTEST) $(LOWEST_TESTS) \
		-W ignore::DeprecationWarning
else
lowest:
	@echo "The lowest versions were skipped: they need Python 3.11 or 3.12."
	@test "$(CI)" != true
endif

wheel: .venv/dev
	.ci/check-wheel $(BIN)/python

ifneq ($(CONDA),)
live: .venv-r/ready
	POLARS_TSP_REQUIRE_R=praznik $(R_PYTHON) $(PYTEST) -rs parity/test_live_*.py
else
live:
	@echo "Live parity was skipped: it needs micromamba, mamba or conda."
	@test "$(CI)" != true
endif

parity: $(PEER_ENV)
	$(PEER_PYTHON) -m parity.table $(ARGS)

bench: $(PEER_ENV)
	$(PEER_PYTHON) -m benchmarks $(ARGS)

clean:
	rm -rf .venv .venv-r .snakemake

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/workflow .venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP) --editable '.[$(@F)]'
	$(BIN)/python -m compileall -q polars_tsp
	touch $@

.venv/peers: .venv/dev
	$(BIN)/python $(PIP) --editable '.[bench]'
	touch $@

$(OLD_POLARS): | $(BIN)/python
	$(BIN)/python $(PIP) --target $@ 'polars>=1.44,<1.45'

# anndata 0.11 cannot write the text columns of pandas 3.
$(LOWEST)/ready: pyproject.toml .ci/floors.py | $(BIN)/python
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/floors.py > $(LOWEST)/floors.txt
	$(LOWEST)/bin/python $(PIP) --constraint $(LOWEST)/floors.txt \
		--editable '.[anndata,excel,sklearn,workflow]' hypothesis 'pandas<3' pyarrow pytest
	touch $@

.venv-r/ready: parity/environment.yaml pyproject.toml
	rm -rf .venv-r
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --quiet --prefix "$(R_ENV)" --file $<
	$(R_PYTHON) $(PIP) --editable .
	touch $@

.venv-r/peers: .venv-r/ready
	$(R_PYTHON) $(PIP) --editable '.[bench]'
	touch $@
