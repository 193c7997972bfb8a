# Needs Python 3.11 or later and Rust 1.89 or later. Everything else goes into .venv.
PYTHON ?= python3
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-long test-longest test-rust lint lint-python lint-rust bench docs examples dist install

demo: install
	$(BIN)/satisfice paper --out out

test: test-rust install
	$(PYTEST)

test-long: install
	$(PYTEST) -m "long and not longest"

test-longest: install
	$(PYTEST) -m longest

test-rust:
	cargo test --locked -p satisfice-core --lib

lint: lint-python lint-rust

lint-python: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest satisfice._core

lint-rust: .venv/.ready
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

bench: install
	$(BIN)/python -m pip install --quiet --group bench
	$(BIN)/python -m benches --write

# A broken link or a page that no menu holds is an error.
docs: install
	$(BIN)/python -m pip install --quiet --group docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir site/.doctrees docs site
	@echo "The manual starts at site/index.html."

examples: install
	$(BIN)/python scripts/manual_examples.py

dist: .venv/.ready
	rm -rf dist
	$(BIN)/maturin build --release --locked --out dist
	$(BIN)/maturin sdist --out dist

include scripts/release.mk

# The release build, with a cache: after an edit to a policy, only the policies that use it are compiled again.
install: .venv/.ready
	@echo "Building the Rust core. The first time, this takes a few minutes."
	CARGO_INCREMENTAL=1 $(BIN)/maturin develop --release --locked --quiet $(if $(wildcard .venv/.installed),--skip-install)
	touch .venv/.installed

.venv/.ready: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev
	rm -f .venv/.installed
	touch $@
