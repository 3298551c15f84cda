import numpy as np
import pytest

from ik_node import Pose, Settings
from ik_node.checking.summary import Solving, Summary
from ik_node.formats.write.samples import Sample, stacked
from test.actor import HANDS_AHEAD, Actor, play
from test.urdfs import PLANAR_ARM, joint, load, turn, urdf


def summary_of(results):
    solving = Solving()
    for result in results:
        solving.add(result)
    motion = stacked([Sample(each.time, each.configuration) for each in results], results[0].solution.model)
    return Summary(solving, motion, Settings())


def test_the_share_of_frames_at_a_limit_and_its_joint_are_given():
    arm = load(urdf(joint("pan", "base", "a", limits=(-1, 1)), joint("tilt", "a", "b", axis="0 1 0")))
    results = play(arm, lambda time: {"link:b": Pose(rotation=turn(z=1.5 if time < 0.9 else 0.5))}, 4)
    summary = summary_of(results)
    assert (
        summary.figures["at_limit_percent"] == pytest.approx(100 * 0.9 / 4, abs=1)
        and summary.figures["at_limit_joint"] == "pan"
    )
    assert "% of frames, most often pan" in summary.text(1) and summary.figures["limb_direction_deg"] == ""


def test_the_deepest_link_is_measured_on_its_shape():
    box = '<link name="lower"><collision><geometry><box size="0.1 0.1 0.3"/></geometry></collision>'
    arm = load(PLANAR_ARM.replace('<link name="lower">', box), base="floating")
    figures = summary_of(play(arm, lambda time: {"link:base": Pose(np.array([0, 0, 0.1]))}, 0.1)).figures
    assert figures["floor_link"] == "lower" and figures["floor_penetration_mm"] == pytest.approx(50, abs=0.5)


def test_limb_direction_grows_by_the_mean_angle_that_a_locked_elbow_turns_the_bones(robot):
    locked = load(robot.tree.description.portable_xml(), joints={"left_elbow": {"lock": 0.1}})
    poses, bones = (
        Actor().poses(HANDS_AHEAD | {"heading": 2.0}),
        [("shoulder", "elbow"), ("elbow", "hand"), ("hip", "knee"), ("knee", "foot")],
    )

    def directions(result):
        parts = result.solution.model.anatomy.parts()
        at = {name: result.solution.kinematics.pose(site).position for name, site in parts.items()}
        vectors = np.array([at[f"{side}_{b}"] - at[f"{side}_{a}"] for side in ("left", "right") for a, b in bones])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    free, stiff = (play(model, lambda time: poses, 1, calibration="exact") for model in (robot, locked))
    expected = np.degrees(np.arccos((directions(free[-1]) * directions(stiff[-1])).sum(1).clip(-1, 1))).mean()
    least, worse = (summary_of(results).figures["limb_direction_deg"] for results in (free, stiff))
    assert expected > 5 and worse - least == pytest.approx(expected, rel=0.2)
    (elbow,) = [line for line in summary_of(free).text(1).splitlines() if line.startswith("left_elbow")]
    assert len(elbow.split()) == 3
