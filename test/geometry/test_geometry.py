import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import Polygon, Pose
from ik_node.geometry.axes import to_ros
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import from_x_and_z, heading
from ik_node.geometry.smoothing import TrackingFilter, spring
from test.urdfs import turn


def test_a_pose_agrees_with_scipy_and_survives_its_values():
    rotation = Rotation.from_rotvec([0.3, -1, 2])
    pose = Pose.from_values([1, 2, 3, *rotation.as_quat()])
    assert_allclose(pose.apply(np.array([0.1, 0.2, 0.3])), rotation.apply([0.1, 0.2, 0.3]) + np.array([1, 2, 3]))
    assert_allclose((pose @ Pose.from_values(pose.values()).inverse()).rotation, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    "values", [[0] * 7, [np.nan, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, np.inf, 0, 1], [1e30] * 3 + [0, 0, 0, 1]]
)
def test_what_devices_send_in_place_of_a_pose_is_none(values):
    assert Pose.from_values(values) is None


@pytest.mark.parametrize(
    ("axes", "position", "quaternion"),
    [("openxr", (-3, -1, 2), (-0.5, -0.1, 0.3, 0.8)), ("unity", (3, -1, 2), (-0.5, 0.1, -0.3, 0.8))],
)
def test_other_axes_become_ros_axes(axes, position, quaternion):
    pose = to_ros(Pose.from_values([1, 2, 3, 0.1, 0.3, 0.5, 0.8]), axes)
    assert_allclose(pose.position, position)
    assert_allclose(pose.rotation, Rotation.from_quat(quaternion).as_matrix(), atol=1e-12)


def test_the_heading_survives_looking_straight_down():
    assert heading(turn(z=2) @ turn(y=np.pi / 2)) == pytest.approx(2)


@pytest.mark.parametrize(("x", "z"), [((1, 0, 1), (0, 0, 2)), ((0, 0, 1), (0, 0, 1)), ((0, 0, 0), (0, 0, 0))])
def test_any_two_axes_give_a_proper_rotation(x, z):
    rotation = from_x_and_z(x, z)
    assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-12)
    assert_allclose([np.linalg.det(rotation), rotation[2, 2]], 1)


def test_depth_in_a_polygon_is_the_distance_to_its_nearest_edge():
    square = Polygon.around(np.array([[0, 0], [2, 0], [2, 2], [0, 2], [1, 1.0]]))
    assert [square.depth(np.array(point)) for point in ([0.5, 1], [3, 1])] == pytest.approx([0.5, -1])


@pytest.mark.parametrize("steps", [1, 7, 100])
def test_a_spring_halves_in_its_half_life_at_any_rate(steps):
    offset, velocity = 1.0, 0.0
    for _ in range(steps):
        offset, velocity = spring(offset, velocity, 0.3, 0.3 / steps)
    assert offset == pytest.approx(0.5, abs=1e-3)


def test_a_follower_has_no_lag_at_a_steady_speed():
    follower, value = TrackingFilter(np.zeros(1)), np.zeros(1)
    for step in range(1, 201):
        value = value + follower.rate * 0.01
        value = value + follower.correction(0.02 * step - value, 20, 0.01)
    assert value[0] == pytest.approx(4, abs=1e-6)


def test_a_rate_limiter_that_is_behind_does_not_pass_a_goal_that_brakes_as_hard_as_it_can():
    limiter, dt, goal, speed, farthest = (
        RateLimiter(np.array([30.0]), np.array([80.0]), np.zeros(1)),
        0.004,
        0.0,
        7.0,
        0,
    )
    for time in np.arange(0, 1, dt):
        speed = max(speed - 80 * dt * (time > 0.15), 0)
        goal += speed * dt
        farthest = max(farthest, limiter.follow(np.array([goal]), dt, np.array([speed]))[0])
    assert farthest == pytest.approx(goal, abs=0.01)
