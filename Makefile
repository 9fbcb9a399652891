PYTHON ?= python3
DATA ?= ../shared/data
SEED ?= 0
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
KERNELS_NEED := import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['tool']['hatch']['build']['targets']['wheel']['hooks']['custom']['dependencies'])

.PHONY: install demo test lint baselines mutants bench scale accuracy nights teachers install-teacher reproduce dist test-cluster test-spark docs

install: .venv/.installed

install-teacher: .venv/.teaching

.venv/.installed: EXTRAS = demo
.venv/.teaching: EXTRAS = demo,teacher
.venv/.developing: EXTRAS = dev

# The kernels are compiled while the other libraries are installed.
# On Linux, pip's default PyTorch brings several GB of GPU libraries. TORCH_INDEX may name an index of builds for CPUs.
.venv/.installed .venv/.teaching .venv/.developing: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) $$($(BIN)/python -c "$(KERNELS_NEED)")
	$(if $(TORCH_INDEX),$(if $(filter-out demo,$(EXTRAS)),$(INSTALL) torch --index-url $(TORCH_INDEX)))
	PYTHONPATH=lib $(BIN)/python -m lexitag.building.precompiling & $(INSTALL) -e '.[$(EXTRAS)]' && wait $$!
	touch .venv/.installed $@

work/demo-data/raw.txt: demo/labels.tsv demo/prepare.py | .venv/.installed
	$(BIN)/python -m demo.prepare work/demo-data

demo: .venv/.installed work/demo-data/raw.txt
	$(BIN)/lexitag run conf/demo.toml
	@$(BIN)/python -m demo.show work/demo/model

test: .venv/.developing
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

baselines: .venv/.developing
	$(BIN)/pytest -q tests/baselines --junitxml work/baselines.xml -o junit_family=legacy

mutants: .venv/.developing
	$(BIN)/python -m scripts.mutate --seed $(SEED) $(PARTS)

bench: .venv/.developing
	$(BIN)/python -m benchmarks.speed $(DATA) $(PARTS)

scale: .venv/.developing
	$(BIN)/python -m benchmarks.scale $(DATA) $(PARTS)

accuracy: .venv/.developing
	$(BIN)/python -m benchmarks.accuracy $(DATA) $(PARTS)

nights: .venv/.developing
	$(BIN)/python -m benchmarks.nights $(DATA) $(PARTS)

teachers: .venv/.developing
	$(BIN)/python -m benchmarks.teachers $(DATA) $(PARTS)

reproduce: .venv/.installed
	$(BIN)/python -m benchmarks.thesis $(DATA) $(PARTS)

dist: .venv/.developing
	PYTHON=$(PYTHON) scripts/dist.sh

.venv/.services: .venv/.developing tests/cluster/pom.xml
	$(INSTALL) -e '.[services]'
	mvn --batch-mode --quiet -f tests/cluster/pom.xml -DoutputDirectory=$(CURDIR)/work/services \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
	touch $@

test-cluster: dist .venv/.services
	$(BIN)/pytest -q tests/cluster --ignore tests/cluster/test_versions.py

test-spark: .venv/.developing
	$(BIN)/pytest -q tests/cluster/test_versions.py

docs: .venv/.developing
	$(BIN)/python -m scripts.reference
