PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel test-wheel bench mutants vsix conformance

# The example has findings on purpose, so status 1 is the expected result and any other is a fault.
demo: .venv/.installed
	$(BIN)/audit check examples/lending; test $$? -eq 1

# The tests start the command a thousand times, and the environment may forbid Python to keep its bytecode.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q auditor
	$(BIN)/python -m pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict auditor conformance
	$(BIN)/audit check

# Needs a C compiler. MYPYC_OPT_LEVEL is its level of optimisation, by default 1.
WHEELS ?= dist
wheel: .venv/.installed-dev
	HATCH_BUILD_HOOKS_ENABLE=1 $(BIN)/python -m build --wheel --outdir $(WHEELS)

# The self-test holds the compiled modules to the results that the pure ones recorded.
test-wheel: .venv/.installed-dev
	$(PYTHON) -m venv --clear --without-pip .venv/wheel
	MYPYC_OPT_LEVEL=0 $(MAKE) wheel WHEELS=.venv/wheel
	$(BIN)/python -m pip --python .venv/wheel/bin/python install -q --disable-pip-version-check --no-compile .venv/wheel/*.whl
	.venv/wheel/bin/audit --version | grep compiled
	.venv/wheel/bin/audit selftest

# The peers and the corpora are kept in BENCH. BENCH_OPTIONS go to benchmarks/run.py, which has a --help.
BENCH ?= .venv/bench
RELEASED := f5b5437
bench: .venv/.installed $(BENCH)/peers/.installed $(BENCH)/released/.installed $(BENCH)/compiled/.installed
	$(BENCH)/peers/bin/python benchmarks/run.py --work $(BENCH) --audit $(BIN)/audit \
		--released $(BENCH)/released/bin/audit --compiled $(BENCH)/compiled/bin/audit $(BENCH_OPTIONS)
	$(BIN)/python benchmarks/growth.py

$(BENCH)/released/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check git+file://$(CURDIR)@$(RELEASED)
	touch $@

$(BENCH)/compiled/.installed: $(shell find auditor rules -name '*.py' -o -name '*.toml')
	$(PYTHON) -m venv --clear $(@D)
	$(MAKE) wheel WHEELS=$(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check $(@D)/*.whl
	touch $@

$(BENCH)/peers/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(BENCH)/peers
	$(BENCH)/peers/bin/python -m pip install -q --disable-pip-version-check -r $<
	touch $@

# Not part of CI: all the mutants take hours. MUTANTS_OPTIONS="--seed 1 --minutes 8" tries a sample.
mutants: .venv/.installed
	$(BIN)/python -m pip install -q --disable-pip-version-check -e '.[mutants]'
	$(BIN)/python tools/mutate_auditor.py $(MUTANTS_OPTIONS)

# CONFORMANCE_OPTIONS="--language go --count 30" tries a sample. .ci/run puts Go and Node.js in .venv/tools.
conformance: .venv/.installed-dev conformance/node_modules/.package-lock.json
	PATH="$(abspath .venv/tools/bin):$$PATH" $(BIN)/python -m conformance $(CONFORMANCE_OPTIONS)

VSIX ?= dist/audit.vsix
vsix: editors/vscode/node_modules/.package-lock.json
	mkdir -p $(dir $(VSIX))
	cd editors/vscode && node_modules/.bin/vsce package --allow-missing-repository --out $(abspath $(VSIX))

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -q --disable-pip-version-check -e '.[dev]'
	touch $@ .venv/.installed
