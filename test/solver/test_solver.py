from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import (
    CentreOfMassTask,
    Configuration,
    IkError,
    OrientationTask,
    Polygon,
    Pose,
    PoseTask,
    PositionTask,
    PostureTask,
    Solver,
    Status,
    Support,
    rest_configuration,
)
from ik_node.solver import hierarchical_qp, qp
from ik_node.solver.constraints.floor import FloorPoints
from ik_node.solver.tasks.aim import AimTask
from test.urdfs import PLANAR_ARM, load, turn

DT = 0.01


@pytest.fixture(autouse=True, params=["daqp", "scipy"])
def either_qp_library(request, monkeypatch):
    pytest.importorskip(request.param)
    monkeypatch.setattr(hierarchical_qp, "solve_qp", qp.load(request.param))


@pytest.fixture
def arm():
    return Solver(load(PLANAR_ARM), Configuration.of(Pose(), np.array([0.2, 0.5, 0.5])))


def at(solver, link, x, y, **options):
    return PositionTask(solver.model.site(link), np.array([x, y, 0.0]), name=link, **options)


def run(solver, tasks, steps=300, constraints=()):
    return [solver.step(tasks, DT, constraints) for _ in range(steps)]


def tremor(solutions):
    return np.abs(np.diff([each.configuration.positions for each in solutions], 2, axis=0)).max()


def test_every_jacobian_matches_finite_differences(robot):
    random = np.random.default_rng(0)
    start = robot.advanced(rest_configuration(robot), random.normal(0, 0.3, robot.step_size))
    hand, kinematics = robot.anatomy.arms[0].end, robot.kinematics(start)
    pose = kinematics.pose(hand)
    tasks = [
        PositionTask(hand, np.ones(3)),
        PositionTask(hand, np.ones(3), root=robot.site("right_foot")),
        OrientationTask(hand, pose.rotation),
        PoseTask(hand, pose),
        AimTask(hand, np.ones(3), pose.apply(np.ones(3))),
        CentreOfMassTask(np.ones(3)),
        PostureTask(start.positions),
    ]
    constraints = [FloorPoints(hand, random.normal(size=(3, 3))), Support(Polygon.around(np.eye(3)), 0.1)]
    step = random.normal(0, 1e-6, robot.step_size)
    moved = robot.kinematics(robot.advanced(start, step))
    for sign, each in [(-1, task) for task in tasks] + [(1, constraint) for constraint in constraints]:
        before, jacobian = each.linearise(kinematics)
        assert_allclose(sign * (each.linearise(moved)[0] - before), jacobian @ step, atol=1e-10)


@pytest.mark.parametrize("weight", [1e-3, 1, 1e6])
def test_a_lower_level_cannot_disturb_a_higher_one_whatever_its_weight(arm, weight):
    last = run(arm, [at(arm, "hand", 0.3, 0.3, level=1), at(arm, "tip", 0.3, 1, level=2, weights=weight)])[-1]
    assert last.residuals["hand"].metres < 1e-5
    assert last.residuals["tip"].metres == pytest.approx(0.4, abs=0.005)


def test_a_thousand_times_the_posture_weight_leaves_the_hand_alone():
    misses = []
    for stiffness in (1.0, 1000.0):
        solver = Solver(load(PLANAR_ARM), Configuration.of(Pose(), np.full(3, 0.5)))
        misses.append(
            run(solver, [at(solver, "tip", 0.4, 0.3), PostureTask(np.zeros(3), stiffness)])[-1].residuals["tip"]
        )
    assert max(miss.metres for miss in misses) < 1e-5


def test_a_stiff_joint_stays_nearer_to_its_preferred_position(arm):
    last = run(arm, [at(arm, "tip", 0.6, 0.3), PostureTask(np.zeros(3), (1.0, 1.0, 30.0), half_life=0.05)])[-1]
    assert abs(last.configuration.positions[2]) < 0.01 < last.configuration.positions[1]


def test_a_weight_of_zero_frees_an_axis(arm):
    last = run(arm, [at(arm, "tip", 0.5, 40, weights=(1.0, 0.0, 1.0))])[-1]
    assert last.status is Status.REACHED
    assert last.kinematics.pose(arm.model.site("tip")).position[0] == pytest.approx(0.5, abs=1e-5)


def test_contradictory_targets_give_a_steady_compromise_and_say_so(arm):
    other = PositionTask(arm.model.site("tip"), np.array([0.5, -0.08, 0]), level=1)
    solutions = run(arm, [at(arm, "tip", 0.5, 0.08, level=1), other])
    assert solutions[-1].status is Status.COMPROMISE
    assert solutions[-1].residuals["tip"].metres == pytest.approx(0.08, abs=1e-3)
    assert tremor(solutions[-50:]) < 1e-5


@pytest.mark.parametrize("start", [0.0, 2.51])
def test_a_joint_pushed_against_its_limit_ends_inside_its_range(start):
    solver = Solver(load(PLANAR_ARM), Configuration.of(Pose(), np.array([start, 0, 0])))
    solutions = run(solver, [OrientationTask(solver.model.site("upper"), turn(z=3.0))], 1000)
    assert max(each.configuration.positions[0] for each in solutions) <= 2.5 + 1e-12
    assert solutions[-1].configuration.positions[0] == pytest.approx(2.5, abs=5e-4)


def test_a_target_that_leaves_the_reach_straightens_the_arm_without_a_snap(arm):
    run(arm, [at(arm, "hand", 0.4, 0)])
    solutions = [arm.step([at(arm, "hand", min(0.4 + 0.001 * step, 0.9), 0)], DT) for step in range(700)]
    elbow = np.array([each.configuration.positions[1] for each in solutions])
    assert abs(elbow[-1]) < 0.02 and np.abs(np.diff(elbow)).max() < 0.07
    assert solutions[-1].residuals["hand"].metres == pytest.approx(0.3, abs=1e-3)
    assert tremor(solutions[-100:]) < 1e-5


def test_a_target_that_jumps_out_of_reach_does_not_whip_a_nearly_straight_arm(arm):
    posture = PostureTask(np.zeros(3))
    bent = run(arm, [at(arm, "tip", 0.89, 0, level=1), posture], 200)[-1]
    solutions = [bent, *run(arm, [at(arm, "tip", 0.92, 0, level=1), posture], 20)]
    angles = np.array([each.configuration.positions for each in solutions])
    assert np.abs(np.diff(angles, axis=0)).max() < np.abs(angles[0]).max()  # no further than it is from straight


def test_a_moving_target_is_followed_without_lag(arm):
    run(arm, [at(arm, "tip", 0.6, 0)])
    misses = [
        arm.step([at(arm, "tip", 0.6, 0.3 * np.sin(3 * DT * step))], DT).residuals["tip"].metres for step in range(200)
    ]
    assert max(misses[5:]) < 1e-4


def test_speed_limits_hold_when_asked_for():
    solver = Solver(load(PLANAR_ARM), limit_speed=True)
    speeds = [np.abs(each.velocity).max() for each in run(solver, [at(solver, "tip", -0.3, 0.5)])]
    assert max(speeds) == pytest.approx(2)


@pytest.mark.parametrize(("rate", "acceleration"), [(30, 80), (90, 80), (250, 80), (90, 10)])
def test_a_task_with_no_top_speed_catches_up_without_overshoot(rate, acceleration):
    joints = {name: {"acceleration": acceleration} for name in ("shoulder", "elbow", "wrist")}
    solver = Solver(load(PLANAR_ARM, joints=joints), limit_speed=True)
    task = OrientationTask(solver.model.site("tip"), turn(z=1.2))
    angles = [solver.step([task], 1 / rate, task_speed=np.inf).configuration.positions.sum() for _ in range(2 * rate)]
    assert max(angles) < 1.21 and angles[-1] == pytest.approx(1.2, abs=1e-3)


def test_a_broken_constraint_is_left_gradually_and_then_holds(robot):
    solver = Solver(robot, rest_configuration(robot))
    feet = [PoseTask(leg.end, solver.kinematics.pose(leg.end), level=1) for leg in robot.anatomy.legs]
    ahead = Support(Polygon.around(np.array([[0.08, -1], [0.08, 1], [1, 0]])), 0)
    solutions = run(solver, [*feet, CentreOfMassTask(np.array([-0.2, 0, 0]))], 200, [ahead])
    along = np.array([each.kinematics.centre_of_mass()[0] for each in solutions])
    assert np.abs(np.diff(along)).max() < 0.002 and along[-1] == pytest.approx(0.08, abs=1e-4)


def test_a_graze_that_cannot_be_undone_does_not_hold_up_the_return_to_balance(robot):
    solver = Solver(robot, rest_configuration(robot), limit_speed=True)
    feet = [PoseTask(leg.end, solver.kinematics.pose(leg.end), level=1) for leg in robot.anatomy.legs]
    ahead = Support(Polygon.around(np.array([[0.08, -1], [0.08, 1], [1, 0]])), 0)
    graze = SimpleNamespace(linearise=lambda _: (np.array([-3e-5]), np.zeros((1, robot.step_size))))
    last = run(solver, feet, 100, [ahead, graze])[-1]
    assert last.kinematics.centre_of_mass()[0] > 0.08 - 0.1 * DT  # within one step of its recovery


def test_a_target_that_is_not_finite_keeps_the_pose(arm):
    before = arm.configuration.q
    solution = arm.step([at(arm, "tip", np.nan, 0)], DT)
    assert solution.status is Status.FAILED and (solution.configuration.q == before).all()
    assert run(arm, [at(arm, "tip", 0.5, 0.2)])[-1].status is Status.REACHED


@pytest.mark.parametrize(("weights", "dt"), [(-1.0, DT), ((1.0, 1.0), DT), (1.0, 0), (1.0, np.nan)])
def test_bad_arguments_are_refused(arm, weights, dt):
    with pytest.raises(IkError):
        arm.step([at(arm, "tip", 0.5, 0, weights=weights)], dt)


@pytest.mark.parametrize("seed", range(4))
def test_no_request_gives_a_pose_outside_the_limits(robot, seed):
    random, solver = np.random.default_rng(seed), Solver(robot, rest_configuration(robot), limit_speed=True)
    for _ in range(6):
        links, dt = random.choice(robot.tree.links, 5), random.uniform(1e-4, 0.1)
        poses = [
            Pose(random.normal(size=3) * 10.0 ** random.integers(-2, 4), turn(*random.normal(0, 2, 3))) for _ in links
        ]
        tasks = [
            PoseTask(robot.site(k), pose, level=int(random.integers(1, 5)))
            for k, pose in zip(links, poses, strict=True)
        ]
        for _ in range(10):
            before, after = solver.configuration.positions, solver.step(tasks, dt).configuration.positions
            assert ((robot.limits.lower - 1e-12 <= after) & (after <= robot.limits.upper + 1e-12)).all()
            assert (np.abs(after - before) <= robot.limits.speed * dt + 1e-12).all()


def test_an_orientation_at_level_zero_outranks_its_position(arm):
    # Pointing along y, the last bone cannot help the other two, which reach 0.6 m toward (2, 0).
    task = PoseTask(arm.model.site("tip"), Pose(np.array([2, 0.3, 0]), turn(z=np.pi / 2)), orientation_level=0, level=1)
    pose = run(arm, [task])[-1].kinematics.pose(task.site)
    assert_allclose(pose.rotation, turn(z=np.pi / 2), atol=1e-3)
    assert_allclose(pose.position, [0.6, 0.3, 0], atol=0.01)
