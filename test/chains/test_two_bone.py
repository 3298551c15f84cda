import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node.chains.two_bone import soft_reach, upper_bone


@pytest.mark.parametrize("seed", range(20))
def test_the_lower_bone_closes_the_triangle_by_a_positive_turn(seed):
    random = np.random.default_rng(seed)
    reach = Rotation.random(random_state=seed).apply([random.uniform(0.11, 0.69), 0, 0])
    hinge, _, bone = upper_bone(reach, random.normal(size=3), 0.4, 0.3).T
    lower = reach - 0.4 * bone
    assert np.linalg.norm(lower) == pytest.approx(0.3)
    assert np.cross(bone, lower) @ hinge > 0


@pytest.mark.parametrize("reach", [(0, 0, 0), (0, 0, 5), (0, 0, 0.01)])
def test_a_degenerate_request_gives_a_rotation(reach):
    assert np.linalg.det(upper_bone(np.array(reach, float), np.array([0, 0, 1.0]), 0.4, 0.3)) == pytest.approx(1)


def test_soft_reach_rises_smoothly_and_never_arrives():
    distances = np.linspace(0.8, 1.2, 401)
    reaches = np.array([soft_reach(distance, 1, 0.05) for distance in distances])
    assert (np.diff(reaches) > 0).all() and reaches.max() < 1
    assert np.abs(np.diff(reaches, 2)).max() < 1e-4
    assert reaches[100] == distances[100]
