import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Model, rest_configuration
from test.actor import STANDING, Actor, mix, play
from test.model.test_mjcf_humanoids import humanoid

pytest.importorskip("mujoco")


def test_a_free_body_without_legs_rests_where_it_is_drawn(tmp_path):
    arm = '<body pos="1 2 3" euler="0 0 90"><freejoint/><geom size=".1"/><body><joint/><geom size=".1"/></body></body>'
    (tmp_path / "a.xml").write_text(f"<mujoco><worldbody>{arm}</worldbody></mujoco>")
    assert_allclose(rest_configuration(Model.load(tmp_path / "a.xml")).q, [1, 2, 3, 0, 0, 0.5**0.5, 0.5**0.5, 0])


def test_jointed_toes_bend_at_the_floor_as_the_heel_rises(tmp_path):
    (tmp_path / "a.xml").write_text(humanoid(toes=True))
    actor, on_tiptoe = Actor(), STANDING | {"ankle_flexion": -0.6}
    results = play(Model.load(tmp_path / "a.xml"), lambda time: actor.poses(mix(STANDING, on_tiptoe, time)), 1, rate=30)
    foot, toe = (results[-1].link_pose(link) for link in ("left_foot", "left_toe"))
    assert foot.rotation[2, 0] < -0.4 and toe.apply(np.array([0.05, 0, 0]))[2] > 0.007  # the toe's radius is 1 cm
