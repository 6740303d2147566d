PYTHON ?= python3
VENV ?= .venv
# A sourced ROS installation would shadow the wheels in the venv.
RUN := env -u PYTHONPATH -u AMENT_PREFIX_PATH $(VENV)/bin

.PHONY: demo test lint clean

demo: $(VENV)/.installed-demo
	$(RUN)/opaque demo $(ARGS)

test: $(VENV)/.installed-demo $(VENV)/.installed-test
	$(RUN)/pytest $(ARGS)

lint: $(VENV)/.installed-demo $(VENV)/.installed-lint
	$(RUN)/ruff check .
	$(RUN)/ruff format --check .
	$(RUN)/mypy
	$(RUN)/lint-imports

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed-%: setup.py | $(VENV)/bin/pip
	$(RUN)/pip install --quiet --editable '.[$*]'
	@touch $@

clean:
	rm -rf $(VENV) build dist opaque-demo *.egg-info
