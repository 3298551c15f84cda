import logging
import os
import signal
from importlib.util import find_spec

import pytest

from ik_node import Model, Settings
from ik_node.model.source import BUNDLED

HAS_ROS = find_spec("rclpy") is not None
collect_ignore = [] if HAS_ROS else ["ros"]

# DDS stays on loopback, in a domain of this run's own.
os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_DOMAIN_ID": str(50 + os.getpid() % 50),
    "ROS_PYTHON_CHECK_FIELDS": "1",
    "CYCLONEDDS_URI": '<CycloneDDS><Domain><General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>'
    "<Discovery><MaxAutoParticipantIndex>50</MaxAutoParticipantIndex></Discovery></Domain></CycloneDDS>",
}
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
    del os.environ["CYCLONEDDS_URI"]

# A shell's background job ignores Ctrl-C, and so would the processes that tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    if not HAS_ROS:
        terminalreporter.write_sep("!", "ROS 2 is not sourced, so the tests in test/ros were SKIPPED", yellow=True)


@pytest.fixture
def caplog(caplog, monkeypatch):
    """Importing ROS's `launch` makes every later logger keep its records to itself."""
    for name in [name for name in logging.root.manager.loggerDict if name.startswith("ik_node")]:
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)
    return caplog


@pytest.fixture(scope="session", autouse=True)
def _share_bundled_models():
    """A model holds no state, and loading one and fitting its capsules takes longer than most tests do."""
    load, remade, shared = Model.load, Model.remade, {}

    def once(make, source, settings):
        if (key := (source, repr(settings))) not in shared:
            shared[key] = make(source, settings)
        return shared[key]

    def load_once(robot, settings=None):
        return once(load, robot, settings or Settings().model) if robot in BUNDLED else load(robot, settings)

    def remade_once(model, settings):
        return once(remade, model, settings) if model in shared.values() else remade(model, settings)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Model, "load", staticmethod(load_once))
        patch.setattr(Model, "remade", remade_once)
        yield


@pytest.fixture(scope="session")
def avatar():
    return Model.load("avatar")


@pytest.fixture(scope="session")
def handed():
    return Model.load("robot", Settings().updated({"model.xacro.hands": "true"}).model)


@pytest.fixture(scope="session")
def robot():
    return Model.load("robot")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests over ROS share one domain and its clock, so they run one after another, while the rest run beside them."""
    items.sort(key=lambda item: "engage_reach_grasp" in item.name or "cube" in item.name)  # these need both cores
    for item in items:
        if item.path.parent.name == "ros" or "cube" in item.name:
            item.add_marker(pytest.mark.xdist_group("ros"))
