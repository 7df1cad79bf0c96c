PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# A sourced ROS 2 is used as it is. Without one, ROS comes as wheels.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
else
ROS_EXTRA := [ros]
endif

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# The pytest plugins of a sourced ROS 2 do not load under a current pytest.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1

.PHONY: demo test lint bench clean

demo: $(VENV)/.installed
	@$(BIN)/map-clustering demo $(if $(MAP),"$(MAP)")

test: lint
	$(BIN)/python -m pytest -q

lint: $(VENV)/.installed-test $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy map_clustering_ros

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/online.py $(if $(MAPS),--maps "$(MAPS)")
	$(BIN)/python benchmarks/files.py

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.installed: setup.py
	@echo "Setting up $(VENV). This takes a minute or two, once."
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	$(BIN)/python -m pip install -q --upgrade pip
	$(BIN)/python -m pip install -q -e ".$(ROS_EXTRA)"
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e ".[$*]"
	@touch $@
