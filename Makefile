PYTHON ?= python3
BIN := .venv/bin
STUBS ?= src

.PHONY: demo install dev test tools trial lint stubs check-stubs lock

demo: install
	$(BIN)/claimsieve classify --input examples/posts.csv --format table

install: .venv/.installed

dev: .venv/.installed-dev

test: lint tools
	$(BIN)/pytest

tools: .tools/.installed

trial: dev tools
	PYTHONPATH=tests:benchmarks $(BIN)/python -m trials.$(NAME)

lint: dev check-stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint

stubs: dev
	$(BIN)/python -m grpc_tools.protoc -Iproto \
		--plugin=$(BIN)/protoc-gen-mypy --plugin=$(BIN)/protoc-gen-mypy_grpc \
		--python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) proto/claimsieve/v1/*.proto

check-stubs: dev
	rm -rf build/stubs && mkdir -p build/stubs
	$(MAKE) --no-print-directory stubs STUBS=build/stubs
	diff -r -x __init__.py -x __pycache__ build/stubs/claimsieve/v1 src/claimsieve/v1

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

.tools/.installed: tests/install-tools.sh
	$<
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet -c requirements.lock -e .
	touch $@

.venv/.installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet -c requirements.lock -e '.[train,dev]'
	touch $@ .venv/.installed
