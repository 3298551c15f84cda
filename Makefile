# `make demo` and `make test` set up whatever they need, in .venv or .venv-ros, and .workspace.
SHELL := bash
.PHONY: demo test test-all test-lerobot lint workspace

ifdef ROS_DISTRO
# rclpy works only with the Python that it was built for, and needs that Python's own packages.
PYTHON ?= $(shell sed -n '1s/^\#! *//p' "$$(command -v ros2)")
VENV := .venv-ros
VENV_OPTIONS := --system-site-packages
# A ROS package's compiled libraries are tied to the system's numpy, so it must not be replaced.
KEEP := $(shell $(PYTHON) -c "import pinocchio, numpy; print('numpy==' + numpy.__version__)" 2>/dev/null)
BUILD_TOOLS := colcon-core colcon-ros colcon-bash colcon-metadata 'setuptools<80'
IN_WORKSPACE := source .workspace/install/setup.bash &&
else
PYTHON ?= python3
VENV := .venv
endif
BIN := $(VENV)/bin
# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := $(IN_WORKSPACE) $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

demo: $(VENV)/demo-ready workspace
ifdef ROS_DISTRO
	$(IN_WORKSPACE) ros2 launch ik_node demo.launch.py $(ARGS)
else
	$(BIN)/python -m ik_node view $(ARGS)
endif

test: lint workspace test/node_modules
	$(PYTEST) -m "not slow" $(ARGS)

# The long tests that play a robot in real time run alone. Beside a browser they stall, and the robot rightly holds.
test-all: test
	$(PYTEST) -m slow -k "not (ros or cube)"
	$(PYTEST) -m slow -k "ros or cube" --numprocesses 0

# LeRobot is gigabytes, and has versions of its own, so it has an environment of its own.
test-lerobot: test/node_modules
	python3 -m venv .venv-lerobot && touch .venv-lerobot/COLCON_IGNORE
	.venv-lerobot/bin/pip install --quiet --upgrade pip
	.venv-lerobot/bin/pip install --quiet --editable '.[all,dev,lerobot]'
	.venv-lerobot/bin/python -m pytest -k lerobot $(ARGS)

lint: $(VENV)/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

workspace: $(VENV)/demo-ready
ifdef ROS_DISTRO
	rm -rf .workspace
	$(BIN)/python -m colcon --log-base .workspace/log build --paths . \
		--build-base .workspace/build --install-base .workspace/install
endif

# Without npm, the tests that need these are skipped.
test/node_modules: test/package.json
	if command -v npm; then npm install --prefix test --no-package-lock --silent && touch $@; fi

$(VENV)/demo-ready: setup.py
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(BIN)/pip install --quiet --upgrade pip  # an old one backtracks without end on Pinocchio
	$(BIN)/pip install --quiet --editable '.[all]' $(KEEP) $(BUILD_TOOLS)
	touch $@

$(VENV)/test-ready: $(VENV)/demo-ready
	$(BIN)/pip install --quiet --editable '.[all,dev]' $(KEEP)
	touch $@
