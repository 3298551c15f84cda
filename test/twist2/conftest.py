from contextlib import closing

import pytest

from ik_node import Model
from test.command.unitree.robots import unitree_urdf, with_fingertips
from test.twist2.stand_in import Server


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path).start()) as started:
        yield started


@pytest.fixture(scope="session")
def g1_file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("g1") / "g1.urdf").write_text(with_fingertips(unitree_urdf(hands="dex3")))
    return path


@pytest.fixture(scope="session")
def g1(g1_file):
    return Model.load(g1_file)
