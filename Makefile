PYTHON ?= python3

.PHONY: demo test lint bench

demo: .venv/.installed
	.venv/bin/cronledger demo

test: .venv/.installed-dev
	.venv/bin/pytest -n auto

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: .venv/.installed
	.venv/bin/pip install --quiet --editable '.[bench]'
	for name in ship verdicts reading monitor serve wrapper shapes week; do .venv/bin/python benchmarks/$$name.py || exit; done

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/bin/python
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | .venv/bin/python
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
