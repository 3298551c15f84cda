import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from ik_node.trajectory.optimiser.least_squares import Between, Clearances, Differences, PoseRows, StepRows, best_step
from ik_node.trajectory.optimiser.linearised import Coordinates, Linearised
from ik_node.trajectory.trajectory import Trajectory
from test.urdfs import joint, load, urdf


def test_the_banded_step_is_the_minimum_that_scipy_finds():
    normal, count, size = np.random.default_rng(0).standard_normal, 7, 4
    pose = PoseRows(normal((count, 5)), normal((count, 5, size)))
    pair = StepRows(normal((count - 1, 2)), *normal((2, count - 1, 2, size)))
    bend = Differences(2, normal((count - 2, size)), np.arange(size))
    speed = Between(1, normal((count - 1, size)), np.full(size, -0.5), np.full(size, 0.8), 3.0)
    clear = Clearances(np.array([2, 2, 3, 6]), normal(4) - 0.5, normal((4, size)))

    def residuals(free):
        step = np.vstack([np.zeros(size), free.reshape(-1, size)])
        speeds = speed.values + np.diff(step, axis=0)
        rows = [
            pose.residuals + (pose.jacobians @ step[..., None])[..., 0],
            pair.residuals + (pair.before @ step[:-1, :, None] + pair.after @ step[1:, :, None])[..., 0],
            bend.weights * (bend.errors + np.diff(step, 2, axis=0)),
            3 * (speeds - speeds.clip(-0.5, 0.8)),
            (clear.values + (clear.jacobians * step[clear.frames]).sum(1)).clip(max=0),
        ]
        return np.concatenate([each.ravel() for each in rows])

    expected = least_squares(residuals, np.zeros((count - 1) * size), ftol=1e-14).x
    step = best_step([pose, pair, bend], [speed, clear], np.arange(count) == 0, size, rounds=20)
    assert_allclose(step.ravel(), np.append(np.zeros(size), expected), atol=1e-5)


def test_jacobians_are_finite_differences_with_sliding_and_mimic_joints():
    joints = joint("turn", "base", "a", xyz="0.1 0 0.2"), joint("slide", "a", "b", kind="prismatic", axis="1 0 0")
    follower = joint("follow", "b", "c", xyz="0 0.3 0", axis="0 1 0").replace(
        "</joint>", '<mimic joint="turn" multiplier="-0.5"/></joint>'
    )
    model = load(urdf(*joints, follower), base="floating")
    coordinates, body = Coordinates(model), model.site("c").body

    def at(q):
        now = Linearised(Trajectory(model, np.zeros(2), q, np.zeros((2, 2))), coordinates)
        return now, (now.motion.body_poses[:, body] @ [0.2, 0.1, 0.3, 1])[:, :3]

    q = coordinates.advanced(np.tile(model.neutral().q, (2, 1)), np.random.default_rng(0).normal(size=(2, 8)))
    now, points = at(q)
    moves = [at(coordinates.advanced(q, np.tile(1e-7 * each, (2, 1))))[1] - points for each in np.eye(8)]
    assert_allclose(now.point_jacobians(points[:, None], [body])[:, 0], np.stack(moves, 2) / 1e-7, atol=1e-5)
