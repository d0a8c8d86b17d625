# The demo needs Python 3.14 or later. The rest needs 3.14, since Grain has no build for 3.15.
PYTHON ?= $(shell python3.14 -c '' 2>/dev/null && echo python3.14 || echo python3)
VENV ?= .venv
OUT ?= results
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo install test test-slow lint

# The paths reach the shell as variables, so that a file's name is never run as a command.
demo: export ROOMNET_PHOTO := $(value PHOTO)
demo: export ROOMNET_OUT := $(value OUT)
unexport PHOTO OUT
demo: $(BIN)/roomnet
	@$(BIN)/roomnet predict --out="$$ROOMNET_OUT" $(if $(value PHOTO),-- "$$ROOMNET_PHOTO",--example)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses=2 --dist=worksteal

test-slow: $(INSTALLED)
	$(BIN)/python -m pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "roomnet-jax needs Python 3.14 or later. Name one, as in: make demo PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/roomnet: setup.cfg | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .

$(INSTALLED): requirements.txt setup.cfg | $(BIN)/pip
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info >= (3, 15) and "Training and the tests need Python 3.14, since Grain has no build for 3.15. Install it, and delete $(VENV).")'
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@
