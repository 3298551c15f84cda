from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from ik_node import Configuration, IkError, Model, Pose, Settings, rest_configuration
from ik_node.command.limiter import JointLimiter
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.actor import HANDS_AHEAD, Actor
from test.robots import DEAD_MAN, ObedientRobot, trembling
from test.urdfs import turn

DT = 0.01


def swinging(time):
    """With the offsets that ik_node assumes, so that it recovers exactly these joint centres."""
    return Actor().devices(HANDS_AHEAD | {"elbow": 1.2 + 0.6 * np.sin(3 * time)}, STANDARD_DEVICES)


class Rig(ObedientRobot):
    def __init__(self, model, poses_at=swinging, start=None, **command):
        super().__init__(model, DT, start or {}, **{f"command.{name}": value for name, value in command.items()})
        self.poses_at = poses_at
        self.run(0.05)

    def engage(self):
        self.session.engage(self.now)
        return self

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.tick(self.poses_at)
        return self

    def assert_within_limits(self):
        limits, history = self.pipeline.model.limits, np.array(self.history)
        assert ((limits.lower <= history) & (history <= limits.upper)).all()
        assert (np.abs(np.diff(history, axis=0)) <= limits.speed * DT + 1e-9).all()
        assert (np.abs(np.diff(history, 2, axis=0)) <= limits.acceleration * DT**2 + 1e-9).all()

    def top_speed(self, link):
        return np.linalg.norm(np.diff(self.path(link), axis=0), axis=1).max() / DT

    def path(self, link):
        return np.array([self.position(link, each) for each in self.history])


def test_nothing_is_commanded_until_engaged_and_then_only_the_upper_body_from_where_it_is(robot):
    rig = Rig(robot, start={"left_elbow": 2.0, "left_knee": 0.7}).run(0.3)
    assert rig.history == [] and not any("knee" in name or "hip" in name for name in rig.session.commander.joint_names)
    start = rig.positions.copy()
    rig.engage().run(4)
    assert np.abs(rig.history[0] - start).max() < 0.01
    assert np.linalg.norm(np.diff(rig.path("left_hand")[:190], axis=0), axis=1).max() < 0.45 * DT
    assert np.abs(rig.positions - rig.reference.positions).max() < 0.03
    rig.assert_within_limits()


def test_the_approach_is_as_slow_when_the_legs_are_commanded_too(robot):
    start = dict(zip(robot.joint_names, rest_configuration(robot).positions, strict=True))
    rig = Rig(robot, start=start, joints=["spine", "arms", "legs"], stiffness=[500.0]).run(1).engage().run(2)
    assert 0.2 * DT < np.linalg.norm(np.diff(rig.path("left_hand"), axis=0), axis=1).max() < 0.45 * DT
    assert np.abs(np.diff(rig.history, axis=0)).max() < 2.5 * DT


def test_a_robot_that_is_still_behind_when_the_blend_ends_does_not_rush(robot):
    raised = Actor().devices(HANDS_AHEAD | {"right_shoulder_raise": 0.6, "right_elbow": 0.6})
    rig = Rig(robot, lambda time: raised, {"right_elbow": 0.5}, blend=0.5).run(1).engage().run(5)
    assert np.linalg.norm(np.diff(rig.path("right_hand"), axis=0), axis=1).max() < 0.8 * DT
    assert rig.reference.residuals["right_hand"].metres < 0.01


@pytest.mark.parametrize(
    ("target", "closest"), [((0.35, 0.2, 0.4), 0), ((0.0, 0.0, 0.33), 0.1)], ids=["far", "in the torso"]
)
def test_engaging_toward_a_target_is_a_slow_approach_that_stops_clear_of_the_body(robot, target, closest):
    rig = (
        Rig(robot, lambda time: {"link:left_hand": Pose(np.array(target))}, {"left_elbow": 1.0}, joints=["arms"])
        .engage()
        .run(4)
    )
    hand = rig.path("left_hand")
    assert np.linalg.norm(np.diff(hand[:200], axis=0), axis=1).max() < 0.45 * DT
    assert closest <= np.linalg.norm(hand[-1] - target) < closest + 0.06


FAULTS = {
    "the head tracker is lost": ("poses_at", lambda time: swinging(time) | {"head": None}),
    "the right_hand tracker is lost": ("poses_at", lambda time: swinging(time) | {"right_hand": None}),
    "dead-man": ("down", set()),
    "stale": ("spoil_measured", lambda measured: replace(measured, time=0)),
    "following error: neck_yaw": ("spoil_measured", lambda m: replace(m, positions=m.positions + (np.arange(31) == 3))),
    "the solver has failed": ("spoil_reference", lambda r: replace(r, solution=replace(r.solution, failed=True))),
    "gone silent": ("spoil_reference", lambda result: replace(result, time=0)),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_each_fault_brakes_to_a_hold_that_needs_a_new_engage(robot, reason):
    rig, (place, fault) = Rig(robot, blend=0.5).engage().run(3).run(1.6), FAULTS[reason]
    sound = getattr(rig, place)
    setattr(rig, place, fault)
    assert reason in rig.run(0.55).state
    if "following" not in reason:
        with pytest.raises(IkError, match=reason):
            rig.engage()
    setattr(rig, place, sound)
    assert rig.run(0.6).state.startswith("holding") and np.ptp(rig.history[-30:], axis=0).max() < 1e-6
    assert np.ptp(rig.engage().run(0.6).history[-30:], axis=0).max() > 0.01
    rig.assert_within_limits()


def test_commands_do_not_rush_after_each_of_a_slow_solvers_answers(robot):
    rig = Rig(robot, blend=0.5).engage().run(4)
    smooth = np.abs(np.diff(rig.run(2.1).history[-210:], axis=0)).max()
    rig.spoil_reference = lambda result: result if round(result.time / DT) % 8 == 0 else rig.reference
    assert np.abs(np.diff(rig.run(2.1).history[-210:], axis=0)).max() < 1.6 * smooth


def test_a_quarter_second_dropout_is_ridden_through(robot):
    rig = Rig(robot, lambda time: swinging(time) | ({"left_hand": None} if 0.5 < time < 0.75 else {}))
    assert rig.engage().run(1.2).state == "engaged"


@pytest.mark.parametrize("upset", ["recalibration", "clock back", "clock ahead"])
@pytest.mark.slow
def test_recalibration_and_clock_jumps_cannot_make_it_jump(robot, upset):
    rig = Rig(robot, blend=0.5).engage().run(3).run(1.6)
    if upset == "recalibration":
        rig.pipeline.operator.tracking.await_t_pose()
        rig.poses_at = lambda time: Actor(1.5).devices({"x": 3})
    else:
        rig.now += -30 if upset == "clock back" else 30
    assert rig.run(0.8).state.startswith("holding")
    rig.engage().run(0.5).assert_within_limits()


@pytest.mark.parametrize("seed", range(4))
def test_no_input_sequence_yields_a_command_past_a_limit(robot, seed):
    random, rig = np.random.default_rng(seed), Rig(robot, blend=0.5, following_error=3).engage()

    def garbage(result):
        q = np.concatenate([result.configuration.q[:7], random.normal(size=31) * 10.0 ** random.integers(-1, 4)])
        solution = replace(
            result.solution, configuration=Configuration(q), velocity=random.choice([np.nan, 1e6, -3, 0], 37)
        )
        return replace(result, solution=solution)

    for _ in range(25):
        rig.spoil_reference = garbage if random.random() < 0.5 else lambda result: result
        poses = {name: Pose(random.normal(0, 1, 3)) for name in ("head", "left_hand", "right_hand")}
        rig.poses_at = swinging if random.random() < 0.7 else lambda time, poses=poses: poses
        rig.run(random.uniform(0.01, 0.15))
        if random.random() < 0.3:
            rig.session.hold("for the test")
        with suppress(IkError):
            rig.engage()
    assert np.ptp(rig.history, axis=0).max() > 0.2
    rig.assert_within_limits()


@pytest.mark.parametrize("seed", range(10))
def test_the_limiter_keeps_all_three_limits_at_any_tick(seed):
    lower, upper, speed, acceleration = np.outer([-1, 0.5, 3, 20], np.ones(8))
    limits = SimpleNamespace(speed=speed, acceleration=acceleration)
    random, limiter = np.random.default_rng(seed), JointLimiter(limits, (lower, upper), list(range(8)))
    for _ in range(60):
        goal, velocities = random.choice([np.nan, np.inf, -9, 9, 0.2], (2, 8))
        for dt in random.uniform(1e-4, 0.05, 10):
            position, velocity = limiter.positions, limiter.velocities
            limiter.follow(goal, dt, velocities)
            moved = (limiter.positions - position) / dt
            assert ((limiter.positions >= -1) & (limiter.positions <= 0.5)).all() and np.abs(moved).max() <= 3 + 1e-9
            assert np.abs(moved - velocity).max() <= 20 * dt + 1e-6


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"joints": ["left_elbw"]}, "did you mean left_elbow"),
        ({"joints": ["arms", "left_elbow"]}, "twice"),
        ({"joints": ["left_knee"]}, "part of the legs"),
        ({"joints": ["arms", "legs"]}, "stiffness"),
    ],
)
def test_a_bad_choice_of_joints_is_explained(robot, command, cause):
    with pytest.raises(IkError, match=cause):
        Rig(robot, **command)


def test_legs_need_an_imu_and_do_not_step_unless_asked(robot):
    rig = Rig(robot, joints=["arms", "legs"], stiffness=500)
    rig.spoil_measured = lambda measured: replace(measured, gyroscope=None)
    assert not rig.pipeline.settings.balance.steps
    with pytest.raises(IkError, match="IMU"):
        rig.engage()


def test_a_robot_outside_its_urdfs_range_is_not_engaged(robot):
    with pytest.raises(IkError, match=r"left_elbow is 0\.30 outside"):
        Rig(robot, start={"left_elbow": -0.3}).engage()


def test_no_command_passes_a_narrowed_range_and_a_joint_outside_it_only_returns():
    model = Model.load("robot", Settings().updated({"model.joints.left_elbow.upper": 1.0}).model)
    rig = Rig(model, start={"left_elbow": 1.4}, blend=0.5).engage().run(3)
    rig.spoil_reference = lambda result: replace(
        result, solution=replace(result.solution, velocity=result.solution.velocity + 5)
    )
    elbow = np.array(rig.run(1).history)[:, model.joint_index("left_elbow")]
    assert elbow[0] > 1.39 and elbow[-1] <= 1 and (elbow[1:] <= np.maximum(elbow[:-1], 1) + 1e-12).all()


RAISED = HANDS_AHEAD | {"right_shoulder_raise": 0.6, "right_elbow": 0.6}


def only(*roles):
    return lambda time: {role: pose for role, pose in swinging(time).items() if role in roles}


def test_a_headset_alone_does_not_engage_the_arms_and_neither_does_one_just_after_a_reset(robot):
    with pytest.raises(IkError, match="left_hand and right_hand must be tracked"):
        Rig(robot, only("head")).engage()
    rig = Rig(robot)
    rig.session.reset()
    with pytest.raises(IkError, match="no operator"):
        rig.engage()
    rig.poses_at = only("head")
    with pytest.raises(IkError, match="left_hand and right_hand"):
        rig.run(0.1).engage()
    assert not rig.run(0.1).history


def test_each_commanded_part_needs_its_own_tracker_and_no_other(robot):
    with pytest.raises(IkError, match="head must be tracked"):
        Rig(robot, only("left_hand", "right_hand")).engage()
    left_arm = [robot.joint_names[joint] for joint in robot.anatomy.arms[0].joints]
    for roles, joints in ((("left_hand", "right_hand"), ["arms"]), (("head", "left_hand"), left_arm)):
        assert Rig(robot, only(*roles), joints=joints).engage().run(1).state == "engaged"


def test_an_arm_with_no_target_stays_still_and_approaches_one_that_appears_slowly(robot):
    targets = {"link:left_hand": Pose(np.array([0.25, 0.15, 0.2]))}
    rig = Rig(robot, lambda time: targets, {"left_elbow": 1.0, "right_elbow": 2.0}, joints=["arms"]).engage().run(6)
    assert np.ptp(rig.path("right_hand"), axis=0).max() < 1e-3
    targets["link:right_hand"] = Pose(np.array([0.1, -0.4, 0.1]))
    rig.history.clear()
    assert 0.1 < rig.run(3).top_speed("right_hand") < 0.5


def test_an_operator_who_appears_while_targets_are_followed_is_approached_slowly(robot):
    targets = {"link:left_hand": Pose(np.array([0.25, 0.15, 0.2]))}
    rig = Rig(robot, lambda time: targets, {"left_elbow": 1.0, "right_elbow": 0.5}, joints=["arms"]).engage().run(6)
    targets |= Actor().devices(RAISED)
    rig.history.clear()
    assert 0.1 < rig.run(3).top_speed("right_hand") < 0.6


@pytest.mark.parametrize("unseen", [0.0, 0.4], ids=["jumps", "returns"])
def test_a_hand_that_turns_up_elsewhere_is_approached_slowly(robot, unseen):
    before, after = Actor().devices(HANDS_AHEAD), Actor().devices(RAISED)
    rig = Rig(robot, lambda time: before, blend=0.5).engage().run(4)
    rig.history.clear()
    rig.poses_at = lambda time: before | {"right_hand": None}
    rig.run(unseen).poses_at = lambda time: trembling(after, time)
    assert rig.run(3.5).top_speed("right_hand") < 0.5 and rig.state == "engaged"
    assert np.ptp(rig.path("right_hand")[:, 2]) > 0.3


def test_a_command_keeps_the_hands_top_speed_whatever_the_solver_gives(robot):
    rig, shoulder = Rig(robot, blend=0.5).engage().run(3), robot.joint_index("right_shoulder_pitch")

    def flailing(result):
        q = result.configuration.q.copy()
        q[7:][[0, shoulder]] = 1.5 * np.sign(np.sin(5 * result.time)) - np.array([0, 1])
        return replace(result, solution=replace(result.solution, configuration=Configuration(q)))

    rig.spoil_reference = flailing
    assert 1.8 < rig.run(3).top_speed("right_hand") <= 2.0
    rig.assert_within_limits()


def test_a_dead_man_is_needed_unless_the_settings_waive_it(robot):
    def without_button(**command):
        rig = Rig(robot, **command)
        rig.down.remove(DEAD_MAN)
        return rig.run(DT)

    for command in ({}, {"waive_dead_man": True, "dead_man": 2}):
        with pytest.raises(IkError, match="dead-man"):
            without_button(**command).engage()
    assert without_button(waive_dead_man=True).engage().run(0.6).state == "engaged"


def test_a_fall_is_named_even_during_another_hold_and_forbids_engaging(robot):
    start = dict(zip(robot.joint_names, rest_configuration(robot).positions, strict=True))
    rig = Rig(robot, start=start, joints=["arms", "legs"], stiffness=500).engage().run(0.2)
    rig.spoil_measured = lambda measured: replace(measured, attitude=turn(y=0.3, z=2))
    assert rig.run(0.1).state == "engaged"
    rig.session.hold("anything")
    rig.spoil_measured = lambda measured: replace(measured, attitude=turn(x=1.0))
    assert rig.run(0.1).state == "holding: the robot has fallen"
    with pytest.raises(IkError, match="fallen"):
        rig.engage()


def test_real_legs_are_not_engaged_on_a_guessed_sole(robot):
    urdf = ElementTree.fromstring(robot.tree.description.portable_xml())
    foot = urdf.find("link[@name='left_foot']")
    foot[:] = foot.findall("inertial")
    shapeless = Model.from_xml(ElementTree.tostring(urdf, encoding="unicode"))
    with pytest.raises(IkError, match=r"guessed sole: set model\.anatomy\.soles\.left$"):
        Rig(shapeless, joints=["legs"], stiffness=500).engage()
    assert Rig(shapeless, joints=["legs"], stiffness=500, simulated=True).engage().state == "engaged"
