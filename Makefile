PYTHON ?= python3
VENV ?= .venv
# A sourced ROS installation would shadow the wheels in the venv.
NO_ROS := env -u PYTHONPATH -u AMENT_PREFIX_PATH -u LD_LIBRARY_PATH
RUN := $(NO_ROS) $(VENV)/bin
# micromamba or mamba.
CONDA ?= micromamba
GAZEBO ?= .gazebo
WORKERS ?= 2
IN_GAZEBO := $(NO_ROS) $(CONDA) run --prefix $(abspath $(GAZEBO))
OLD ?= .venv-old
UBUNTU := .ci/ubuntu-24.04
IN_OLD := $(NO_ROS) $(CONDA) run --prefix $(abspath $(OLD))
# The tests of one file share a running rig or a browser, so they stay on one worker.
PYTEST_OPTIONS = --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder --ignore tests/sim/gazebo $(ARGS)

.PHONY: demo gazebo test test-quick test-old test-gazebo lint clean

demo: $(VENV)/.installed-demo
	$(RUN)/opaque demo $(ARGS)

gazebo: $(GAZEBO)/.installed-demo
	$(IN_GAZEBO) $(GAZEBO)/venv/bin/opaque demo --simulator gazebo $(ARGS)

# The tests start hundreds of processes. Compiling first spares each that, wherever Python keeps no bytecode itself.
test: $(VENV)/.installed-demo $(VENV)/.installed-test
	$(RUN)/python -m compileall -q opaque_ros
	$(RUN)/pytest $(PYTEST_OPTIONS)

test-quick: $(VENV)/.installed-demo $(VENV)/.installed-test
	$(RUN)/pytest $(PYTEST_OPTIONS) -m "not (system or browser or slow)"

# The tests that need no ROS, on Ubuntu 24.04's Python and library versions.
test-old: $(OLD)/.installed
	$(IN_OLD) python -m pytest $(PYTEST_OPTIONS)

# The first line fails where the tests would skip.
test-gazebo: $(GAZEBO)/.installed-demo,test
	$(IN_GAZEBO) gz sim --versions
	$(IN_GAZEBO) $(GAZEBO)/venv/bin/pytest tests/sim/gazebo $(ARGS)

lint: $(VENV)/.installed-demo $(VENV)/.installed-lint
	$(RUN)/ruff check .
	$(RUN)/ruff format --check .
	$(RUN)/mypy
	$(RUN)/lint-imports

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed-%: setup.py | $(VENV)/bin/pip
	$(RUN)/pip install --quiet --use-pep517 --editable '.[$*]'
	@touch $@

# The ROS wheels put libraries in their prefix, so they get a venv of their own on top of Gazebo's.
$(GAZEBO)/venv/bin/pip: environment.yml
	$(CONDA) env create --quiet --yes --prefix $(abspath $(GAZEBO)) --file environment.yml
	$(IN_GAZEBO) python -m venv --system-site-packages $(GAZEBO)/venv

$(GAZEBO)/.installed-%: setup.py $(GAZEBO)/venv/bin/pip
	$(IN_GAZEBO) $(GAZEBO)/venv/bin/pip install --quiet --use-pep517 --editable '.[$*]'
	@touch $@

$(OLD)/bin/pip: $(UBUNTU)/environment.yml
	$(CONDA) env create --quiet --yes --prefix $(abspath $(OLD)) --file $<
	@touch $@

# Unoptimised, matplotlib compiles in under a minute.
$(OLD)/.installed: setup.py $(UBUNTU)/constraints.txt $(OLD)/bin/pip
	MPLSETUPCFG=$(abspath $(UBUNTU)/mplsetup.cfg) CFLAGS=-O0 $(IN_OLD) python -m pip install --quiet --use-pep517 \
		--constraint $(UBUNTU)/constraints.txt --editable '.[vision,study,sim,replay,test]'
	@touch $@

clean:
	rm -rf $(VENV) $(GAZEBO) $(OLD) build dist opaque-demo *.egg-info
