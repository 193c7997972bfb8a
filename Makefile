# Needs Python 3.11 or later and Rust 1.89 or later. Everything else goes into .venv.
PYTHON ?= python3
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
BIN := $(VIRTUAL_ENV)/bin

.PHONY: demo test lint install

demo: install
	"$(BIN)/satisfice" paper --out out

test: install
	cargo test --locked -p satisfice-core
	"$(BIN)/pytest" -q -n auto

lint: install
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/python" -m mypy.stubtest satisfice._core
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

install: .venv/.ready
	"$(BIN)/maturin" develop --release --locked --quiet

.venv/.ready: pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet "pip>=25.1"
	"$(BIN)/python" -m pip install --quiet --group dev
	touch $@
