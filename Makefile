# Python 3.11 or later. To choose one: make demo PYTHON=python3.13
PYTHON ?= python3
VENV ?= .venv
OUT ?= results
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo install test test-slow lint

# The paths reach the shell as variables, so that a file's name is never run as a command.
demo: export ROOMNET_PHOTO := $(value PHOTO)
demo: export ROOMNET_OUT := $(value OUT)
unexport PHOTO OUT
demo: $(INSTALLED)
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

$(INSTALLED): requirements.txt setup.cfg
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "roomnet-jax needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@
