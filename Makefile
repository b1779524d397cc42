PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal --durations 10

RELEASES ?= 3.5.0 4.0.0 4.1.0 4.2.0 4.3.0
COMPAT_TESTS ?= tests/smt tests/commands/test_query.py tests/commands/test_check.py tests/strategies/test_stacks.py \
	-k 'conformance or test_fields or known_bug or everyday or lazily or both_bugs or by_name'

.PHONY: install check test slow thorough lint compat docs bench reports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@

check: install
	$(BIN)/verifier check $(ARGS)

test: install
	$(PYTEST) -m 'not slow and not thorough' $(ARGS)

# The mutants, whole commands, DataFrames, pairs of queries, random pairs, and each operator on all
# its edge values. CI runs these too.
slow: install
	$(PYTEST) -m 'slow and not thorough' $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What takes too long for CI: planted rules, buried bugs, clusters, the longer campaigns, and the
# walks through the docs. Run it before a release, and after a change to the generator or to triage.
thorough: install .sparks/3.5.0 .sparks/4.1.0 .dbt
	$(BIN)/pytest -m thorough $(ARGS)

compat: $(RELEASES:%=.sparks/%)
	for release in $(RELEASES); do TEST_SPARK_HOME=.sparks/$$release $(BIN)/pytest -q $(COMPAT_TESTS) || exit 1; done

.sparks/%: | install
	rm -rf $@.part
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --target $@.part pyspark==$*
	mv $@.part $@

# dbt asks for other versions of libraries that the verifier uses. It runs on the PySpark in .sparks/3.5.0.
.dbt: | .sparks/3.5.0
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check dbt-core==1.10.23 dbt-spark==1.9.3 py4j==0.10.9.9 || (rm -rf $@; false)

docs: install
	$(BIN)/python -m verifier.smt.encode.reference > docs/operators.md

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# Both runs find bugs in Spark, so they exit 1. Only what a person reads is kept.
reports: install
	rm -rf reports/bugs reports/functions
	$(BIN)/verifier check --all --budget 10m --out reports/bugs; test $$? = 1
	$(BIN)/verifier audit --out reports/functions; test $$? = 1
	rm $(foreach file,report.json junit.xml .written,reports/bugs/$(file) reports/functions/$(file))
