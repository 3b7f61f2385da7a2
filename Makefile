# Needs only Python 3.11 to 3.14 and make. Every target installs what it lacks into .venv, from requirements.txt.
PYTHON ?= python3
UV_VERSION := 0.13.15
VECTORBT_RUST_VERSION := 1.2.0
UV := .tools/bin/uv
BIN := .venv/bin
INSTALLED := .venv/.installed
# Tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow bench lint pins

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/rdco demo

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup -m slow -rfEs

# vectorbt's Rust engine stays out of the environment, where it would become vectorbt's default. It is optional.
bench: $(INSTALLED)
	-$(UV) pip install --quiet --python $(BIN)/python --target .venv/peer --no-deps vectorbt-rust==$(VECTORBT_RUST_VERSION)
	PYTHONPATH=.venv/peer $(BIN)/python -m benchmarks $(ONLY)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make pins" pyproject.toml -o requirements.txt

# Debian's Python can lack either venv or pip, so try both.
$(UV):
	($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv==$(UV_VERSION)) || \
		(rm -rf .tools && $(PYTHON) -m pip install --quiet --target .tools uv==$(UV_VERSION))

# Without bytecode compiled at install, every start of Dagster is several times slower.
$(INSTALLED): requirements.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" .venv
	UV_COMPILE_BYTECODE=1 $(UV) pip sync --quiet --python .venv requirements.txt
	$(UV) pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q rdco_assets
	touch $@
