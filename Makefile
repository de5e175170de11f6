PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo site test pytest soak

install: .venv/installed
	@scripts/system-packages scripts/packages-run.txt

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/system-packages scripts/packages-venv.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	@touch $@

demo: install
	$(BIN)/naraview demo -o demo

site: install
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/site

test: install
	@scripts/system-packages scripts/packages-test.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(MAKE) --no-print-directory pytest

pytest:
	xvfb-run --auto-servernum --server-args='-screen 0 1920x1200x24' $(BIN)/pytest -q -n 2

# For example: make soak SOAK='--programs 20000'
SOAK ?= --minutes 10
soak: install
	@scripts/system-packages scripts/packages-test.txt
	$(BIN)/python -m tests.soak $(SOAK)
