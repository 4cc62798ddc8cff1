# Needs only Python 3.11 or later. Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
export NO_GCE_CHECK := true

.PHONY: demo test quick lint plan rehearse bench pins

demo: .venv/has-demo
	@$(BIN)/adk-inspect demo $(ARGS)

test: .venv/has-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

quick: .venv/has-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m quick $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

plan: .venv/has-infra
	@$(BIN)/python -m infra.plan $(ARGS)

rehearse: .venv/has-dev
	@$(BIN)/python -m tests.rehearsal

bench: .venv/has-dev
	@$(BIN)/python -m tests.benchmarks $(ARGS)

# Versions stay as they are unless ARGS says --upgrade.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" -o constraints.txt $(ARGS)
	PYTHONPATH=shared $(BIN)/python -m infra.pins

$(BIN)/uv: | $(BIN)/pip
	@$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e . uv

# Set-up prints to standard error, so that `make plan` prints only its JSON.
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing adk-inspect[$*] into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[$*]" >&2
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one: make PYTHON=python3.12 ...")'
	@$(PYTHON) -m venv .venv >&2
