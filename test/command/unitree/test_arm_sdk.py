import ctypes

import numpy as np
import pytest

from ik_node import Configuration, IkError, Model, Pose, Settings
from ik_node.model.commanded import CommandSettings
from ik_node.robots.unitree.arm_sdk import ArmSdk, MotorCommand, checksum
from ik_node.robots.unitree.heat import HeatWatch
from ik_node.robots.unitree.motors import check_variant, layout_of
from test.command.unitree.robots import bitwise_crc, unitree_urdf

DT = 0.02


@pytest.fixture
def arms():
    arms = ArmSdk(Model.from_xml(unitree_urdf()), CommandSettings())
    arms.observe([0.1] * 35)
    return arms


def commanded(arms, seconds, **positions):
    steps = []
    for _ in range(round(seconds / DT)):
        arms.command(list(positions), list(positions.values()), [])
        steps.append(arms.step(DT))
    return steps


@pytest.mark.parametrize(
    ("kind", "elbows", "weight", "second"), [("G1", (18, 25), 29, "roll"), ("H1-2", (16, 23), 27, "pitch")]
)
def test_motors_are_numbered_as_unitree_numbers_them(kind, elbows, weight, second):
    model = Model.from_xml(unitree_urdf(kind))
    layout = layout_of(model)
    names = {motor.index: model.joint_names[motor.joint] for motor in layout.motors}
    assert [names[index] for index in (*elbows, 1)] == [
        "left_elbow_joint",
        "right_elbow_joint",
        f"left_hip_{second}_joint",
    ]
    assert (layout.name, layout.weight_index, len(names)) == (kind, weight, weight)


def test_another_robot_is_refused(robot):
    with pytest.raises(IkError, match="neither"):
        layout_of(robot)


def test_the_weight_ramps_in_from_the_measured_pose_and_out_after_silence(arms):
    assert arms.step(DT) is None
    steps = commanded(arms, 1.5, left_elbow_joint=1.0, left_knee_joint=1.0) + [arms.step(DT) for _ in range(300)]
    weights = [step[29].q for step in steps if step]
    assert weights[0] < 0.01 and max(weights) == 1 and weights[-1] == 0 and np.abs(np.diff(weights)).max() < 0.04
    assert steps[-1] is None and steps[0][18].q <= 0.1 + 10 * DT + 1e-9 and steps[100][18].q == 1
    assert (steps[70][12].q, steps[70][12].kp) == (0.1, 300)  # a waist that is not commanded is not left limp
    assert steps[70][:12] == [MotorCommand()] * 12


def test_a_moving_arm_is_sent_no_velocity_as_in_unitrees_own_programs(arms):
    steps = commanded(arms, 0.2, left_elbow_joint=1.0)
    assert steps[-1][18].q > steps[0][18].q + 0.1 and not any(motor.dq for step in steps for motor in step)


@pytest.mark.parametrize(("hot", "warm"), [((86, 60), (80, 60)), ((60, 121), (60, 115))], ids=["casing", "winding"])
def test_a_hot_motor_is_named_until_it_has_cooled(arms, hot, warm):
    watch, faults = HeatWatch(arms.layout), []
    for elbow in (warm, hot, warm, (60, 60)):
        watch.observe([(40, 40)] * 18 + [elbow] + [(40, 40)] * 16)
        faults.append(watch.fault)
    assert faults == ["", *["the left_elbow motor is too hot"] * 2, ""]


def test_the_feed_forward_is_the_slope_of_the_potential_energy(arms):
    sent, model = commanded(arms, 1, left_elbow_joint=1.0)[-1], Model.from_xml(unitree_urdf())
    positions = np.zeros(len(model.joint_names))
    for motor in arms.layout.motors:
        positions[motor.joint] = sent[motor.index].q
    nudge = 1e-6 * (np.array(model.joint_names) == "left_elbow_joint")
    low, high = (
        model.kinematics(Configuration.of(Pose(), each)).centre_of_mass()[2] for each in (positions, positions + nudge)
    )
    assert sent[18].tau == pytest.approx(9.81 * model.tree.mass * (high - low) / 1e-6, rel=1e-3)


def test_a_command_that_is_not_finite_or_comes_without_a_state_starts_nothing(arms):
    assert commanded(arms, 1, left_elbow_joint=np.nan) == [None] * 50
    assert commanded(arms, 1, left_elbow_joint=0.0) == [None] * 50


def test_the_checksum_is_that_of_the_c_struct(arms):
    class Motor(ctypes.Structure):
        _fields_ = [
            ("mode", ctypes.c_uint8),
            *((name, ctypes.c_float) for name in "abcde"),
            ("reserve", ctypes.c_uint32),
        ]

    class Command(ctypes.Structure):
        _fields_ = [
            ("pr", ctypes.c_uint8),
            ("machine", ctypes.c_uint8),
            ("motors", Motor * 35),
            ("reserve", ctypes.c_uint32 * 4),
        ]

    motors = commanded(arms, 0.5, left_elbow_joint=1.0)[-1]
    assert checksum(5, motors) == bitwise_crc(np.frombuffer(Command(0, 5, tuple(map(tuple, motors))), "<u4").tolist())


def g1(fixed=(), **settings):
    text = unitree_urdf()
    for part in fixed:
        text = text.replace(f'name="{part}_joint" type="revolute"', f'name="{part}_joint" type="fixed"')
    return Model.from_xml(text, Settings().updated(settings).model)


WAIST, WRISTS = ("waist_roll", "waist_pitch"), [f"{s}_wrist_{a}" for s in ("left", "right") for a in ("pitch", "yaw")]


def test_a_urdf_of_another_variant_than_the_robot_is_refused():
    models = {5: g1(), 6: g1(WAIST), 4: g1([*WAIST, *WRISTS])}
    for own, model in models.items():
        check_variant(model, layout_of(model), own)
        for other in models.keys() - {own}:
            with pytest.raises(IkError, match=f"mode_machine {other}.* give the URDF of that variant"):
                check_variant(model, layout_of(model), other)
    with pytest.raises(IkError, match=r"set unitree\.mode_machine to 99"):
        check_variant(models[5], layout_of(models[5]), 99)
    locked = g1(**{f"model.joints.{part}_joint.lock": 0.0 for part in WAIST})
    check_variant(locked, layout_of(locked), 6)


def test_motors_that_the_urdf_lacks_are_held_where_they_were_found():
    arms = ArmSdk(g1([*WAIST, *WRISTS]), CommandSettings())
    arms.observe(np.arange(35) / 100)
    sent = commanded(arms, 1, left_elbow_joint=1.0)[-1]
    assert all(motor.kp >= 40 and motor.kd > 1 for motor in sent[12:29])
    assert [sent[index].q for index in (13, 14, 20, 21, 27, 28)] == [0.13, 0.14, 0.2, 0.21, 0.27, 0.28]


@pytest.mark.parametrize(("joints", "waist"), [((), 0.1), (("arms",), 0.1), (("spine", "arms"), 0.5)])
def test_the_waist_is_held_unless_the_settings_ask_for_it(joints, waist):
    arms = ArmSdk(g1(), CommandSettings(joints=joints))
    arms.observe([0.1] * 35)
    sent = commanded(arms, 1, left_elbow_joint=1.0, waist_yaw_joint=0.5)[-1]
    assert (sent[12].q, sent[18].q) == (waist, 1.0)
