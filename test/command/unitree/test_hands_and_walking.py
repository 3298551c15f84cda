import json
import math

import pytest

from ik_node import IkError, Model, Settings
from ik_node.model.hands import hands_of
from ik_node.robots.unitree.hands import hand_buses, with_hands
from ik_node.robots.unitree.walking import WalkRequests
from test.command.unitree.robots import unitree_urdf


def test_an_inspire_hand_is_sent_one_for_open_with_the_right_little_finger_first():
    model = Model.from_xml(unitree_urdf(hands="inspire"))
    (bus,) = hand_buses(model, "inspire").values()
    names, positions = ["R_pinky_proximal_joint", "L_thumb_proximal_yaw_joint", "L_index_proximal_joint"], [0, 0.6, 9]
    assert bus.commands(names, positions) == [] and bus.observe([1.0] * 6) == {}  # it has not been heard
    assert bus.observe([0.25] * 12)["L_ring_proximal_joint"] == pytest.approx(0.75 * 1.7)
    assert [each.q for each in bus.commands(names, positions)] == pytest.approx([1, *[0.25] * 8, 0, 0.25, 0.5])
    assert bus.commands(names, [0, math.nan, 0]) == [] == bus.commands(["left_elbow_joint"], [1])


def test_an_inspire_hand_whose_lost_count_rises_gives_no_positions_though_its_state_goes_on():
    (bus,) = hand_buses(Model.from_xml(unitree_urdf(hands="inspire")), "inspire").values()
    sides = [{name[0] for name in bus.observe([0.0] * 12, [0] * 6 + [count] * 6)} for count in (7, 8)]
    assert sides == [{"R"}, {"R"}] and bus.commands(["R_pinky_proximal_joint"], [0]) == []  # 0 would close the left
    assert len(bus.observe([1.0] * 12, [0] * 6 + [8] * 6)) == 12 == len(bus.commands(["R_pinky_proximal_joint"], [0]))


@pytest.mark.parametrize("answers", [True, False])
def test_walk_requests_that_get_no_answer_are_noticed(answers):
    walk, noticed = WalkRequests(Settings().controls), []
    walk.is_engaged = True
    for step in range(100):
        walk.drive((0.2, 0, 0), step / 50)
        if walk.parameter(step / 50):
            noticed.append(walk.is_unanswered)
            if answers:
                walk.note_answer()
    assert not any(noticed[:5]) and any(noticed) != answers


def test_a_trigger_swings_an_inspire_thumb_across_from_the_fingers():
    model = Model.from_xml(unitree_urdf(hands="inspire"))
    hand = hands_of(model)["right"]
    assert hand.closed[hand.joints.index(model.joint_index("R_thumb_proximal_yaw_joint"))] > 1


def test_hands_are_added_to_the_commands_and_the_wrong_kind_is_refused():
    model, values = Model.from_xml(unitree_urdf(hands="dex3")), {"command.joints": ["arms"]}
    assert len(with_hands(model, Settings().updated(values | {"unitree.hands": "dex3"}))) == 28
    with pytest.raises(IkError, match="inspire, but the URDF has no R_pinky"):
        with_hands(model, Settings().updated(values | {"unitree.hands": "inspire"}))


@pytest.mark.parametrize("upset", ["a hold", "silence", "not a number"])
def test_a_walk_is_limited_stops_at_once_and_then_leaves_the_robot_to_its_remote(upset):
    walk, sent = WalkRequests(Settings().controls), []
    for step in range(150):
        now, is_upset = step / 50, step >= 75
        walk.is_engaged = step >= 25 and not (is_upset and upset == "a hold")
        if not (is_upset and upset == "silence"):
            walk.drive((math.nan if is_upset and upset == "not a number" else 5.0, -0.1, 0.0), now)
        if parameter := walk.parameter(now):
            sent.append((now, json.loads(parameter)))
    moves, stops = ([now for now, each in sent if any(each["velocity"]) == moving] for moving in (True, False))
    assert sent[0] == (0.5, {"velocity": [0.3, -0.1, 0.0], "duration": 0.5}) and len(moves) > 7
    assert (
        stops[0] == pytest.approx(1.69 if upset == "silence" else 1.5, abs=0.015)
        and moves[-1] < stops[0] < stops[-1] < 2.3
    )
