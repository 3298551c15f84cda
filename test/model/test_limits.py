import math

import pytest

from ik_node import IkError
from test.urdfs import joint, load, urdf

JOINTS = urdf(
    joint("hinge", "base", "a", limits=(-1.5, 1.5)),
    joint("slide", "base", "b", "prismatic", limits=(0, 0.4), speed=0.5),
    joint("wheel", "base", "c", "continuous", speed=0),
    joint("winch", "base", "d", limits=(-50, 50), speed=60),
)


def softened(attributes, kind="revolute"):
    safety = f'<safety_controller k_velocity="10" {attributes}/>'
    limits = load(urdf(joint("hinge", "base", "arm", kind, limits=(-1.5, 1.5), extra=safety))).limits
    return limits.lower[0], limits.upper[0]


@pytest.mark.parametrize(
    ("attributes", "kind", "expected"),
    [
        ('soft_lower_limit="-0.5" soft_upper_limit="0.7"', "revolute", (-0.5, 0.7)),
        ('soft_lower_limit="0" soft_upper_limit="0.7"', "prismatic", (0, 0.7)),
        ('soft_lower_limit="-10" soft_upper_limit="10"', "revolute", (-1.5, 1.5)),
        ('soft_upper_limit="0.7"', "revolute", (-1.5, 0.7)),
        ("", "revolute", (-1.5, 1.5)),
        ('soft_lower_limit="0" soft_upper_limit="0"', "revolute", (-1.5, 1.5)),
        ('soft_lower_limit="-3" soft_upper_limit="3"', "continuous", (-math.inf, math.inf)),
    ],
)
def test_soft_limits_narrow_a_range_and_never_widen_it(attributes, kind, expected):
    assert softened(attributes, kind) == expected


def test_the_mechanical_range_is_kept_beside_the_soft_one():
    """A robot that is switched off rests on its stops, and must still be able to engage from there."""
    model = load(urdf(joint("hinge", "base", "arm", extra='<safety_controller soft_upper_limit="2"/>')))
    assert (model.tree.joints[0].upper, model.limits.upper[0]) == (2.5, 2)


def test_soft_limits_outside_the_range_are_refused():
    with pytest.raises(IkError, match="soft limits 2 to 3"):
        softened('soft_lower_limit="2" soft_upper_limit="3"')


@pytest.mark.parametrize(
    ("name", "key", "value", "unit"),
    [
        ("hinge", "lower", -30, "degrees"),
        ("hinge", "upper", 5, "degrees"),
        ("hinge", "upper", 22.5, "degrees"),
        ("hinge", "lock", 90, "degrees"),
        ("hinge", "preferred", 45, "degrees"),
        ("hinge", "speed", 20, "degrees a second"),
        ("hinge", "speed", 180, "degrees a second"),
        ("hinge", "acceleration", 2000, "degrees a second squared"),
        ("wheel", "lock", 90, "degrees"),
        ("wheel", "speed", 45, "degrees a second"),
        ("slide", "upper", 250, "millimetres"),
        ("slide", "speed", 50, "millimetres a second"),
        ("slide", "acceleration", 500, "millimetres a second squared"),
    ],
)
def test_a_joint_setting_in_degrees_or_millimetres_is_refused_with_its_unit(name, key, value, unit):
    with pytest.raises(IkError, match=f"{name}.{key} must be in .* looks like {unit}$"):
        load(JOINTS, joints={name: {key: value}})


def test_generous_values_in_radians_and_metres_are_kept():
    chosen = {
        "hinge": {"lower": -3, "upper": 6.28, "speed": 10},
        "slide": {"upper": 1, "speed": 1},
        "wheel": {"upper": 9.42, "speed": 30},
        "winch": {"upper": 30, "speed": 45},
    }
    limits = load(JOINTS, joints=chosen).limits
    assert limits.upper.tolist() == [1.5, 0.4, 9.42, 30] and limits.speed.tolist() == [2, 0.5, 30, 45]
