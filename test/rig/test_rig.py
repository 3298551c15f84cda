from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, Frame, IkError, Model, Pipeline, Pose, Settings, rest_configuration
from ik_node.cli.main import main
from ik_node.frame import BASE_NAMES
from ik_node.geometry.rotations import angle_between, unit
from test.actor import HANDS_AHEAD, Actor, angles_of, path, soles
from test.urdfs import PLANAR_ARM, joint, load, turn, urdf

MODELS = Path(__file__).parents[2] / "examples/models"
ARM, TAIL = Model.load(MODELS / "arm.xacro"), Model.load(MODELS / "tail.xacro")


def at(*position):
    return Pose(np.array(position, float))


def standing(model, x=0.0, **joints):
    rest = rest_configuration(model)
    return dict(zip((*BASE_NAMES, *model.joint_names), rest.q, strict=True)) | {"base.x": rest.q[0] + x} | joints


class Take:
    def __init__(self, model, profile="avatar", **rig):
        self.pipeline, self.results = Pipeline(model, Settings(profile=profile).updated({"rig": rig})), []
        self.rig = self.pipeline.rig

    def run(self, seconds, poses=(), joints=lambda time: {}):
        for _ in range(round(60 * seconds)):
            time = len(self.results) / 60
            self.results.append(self.pipeline.step(Frame(time, dict(poses), joints=joints(time))))
        return self.results[-1]

    def longest_step(self, link):
        return np.linalg.norm(np.diff(path(self.results, link), axis=0), axis=1).max()


@pytest.mark.parametrize("solver", ["whole_body", "fabrik", "ccd"])
def test_only_the_chains_joints_move_and_its_offset_end_reaches(solver):
    chain = {"solver": solver, "end": "bone8", "offset": [0.1, 0, 0], "length": 12, "orientation_weights": 0}
    result = Take(TAIL, chains={"a": chain}).run(1, {"rig:a": at(0.6, 0.2, 0.7)})
    assert_allclose(result.link_pose("tip").position, [0.6, 0.2, 0.7], atol=1e-3)
    assert np.abs(result.positions[:12]).max() < 1e-6


def test_a_bone_keeps_its_length_unless_asked_and_the_residual_is_reported():
    for stretch, residual in ((1.0, 0.3), (1.2, 0.24)):
        result = Take(ARM, chains={"a": {"solver": "two_bone", "end": "hand", "stretch": stretch}}).run(
            1, {"rig:a": at(0.9, 0, 0.6)}
        )
        assert (
            result.residuals["rig:a"].metres == pytest.approx(residual, abs=2e-3)
            and result.status.value == "compromise"
        )
        assert result.positions[ARM.joint_index("slide")] == pytest.approx(0.3 * (stretch - 1), abs=1e-6)


def test_fabrik_drives_two_ends_of_one_model():
    branches = [
        joint(f"{name}{n}", f"{name}_{n - 1}" if n else "trunk", f"{name}_{n}", xyz=f"0.3 {0.1 * side} 0")
        for name, side in (("a", 1), ("b", -1))
        for n in range(3)
    ]
    model = load(urdf(joint("waist", "base", "trunk"), *branches))
    result = Take(model, chains={"two": {"solver": "fabrik", "end": ["a_2", "b_2"]}}).run(
        1, {"rig:two_1": at(0.2, 0.8, 0), "rig:two_2": at(0.7, 0.1, 0)}
    )
    assert_allclose(
        [result.link_pose(link).position for link in ("a_2", "b_2")], [[0.2, 0.8, 0], [0.7, 0.1, 0]], atol=1e-3
    )


def test_a_hinge_follows_its_pole_to_the_other_side():
    take = Take(load(PLANAR_ARM), chains={"a": {"solver": "two_bone", "end": "hand", "orientation_weights": 0}})
    for side in (1, -1, 1):
        result = take.run(1, {"rig:a": at(0.45, 0, 0), "rig:a_pole": at(0.2, side, 0)})
        assert side * result.link_pose("lower").position[1] > 0.19 and result.residuals["rig:a"].metres < 1e-3


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_pole_turns_a_humanoids_elbow_and_leaves_its_hand(is_tracked, avatar):
    hand = Actor().poses(HANDS_AHEAD)["left_hand"]
    poses = Actor().devices(HANDS_AHEAD) if is_tracked else {"link:left_hand": hand}
    take = Take(avatar)
    low, high = (take.run(1, poses | {"rig:left_elbow_pole": at(0, y, z)}) for y, z in ((0.2, 0), (1.5, 1.4)))
    assert high.link_pose("left_forearm").position[1] - low.link_pose("left_forearm").position[1] > 0.1
    assert_allclose(high.link_pose("left_hand").position, hand.position, atol=0.01)


def wave(time):
    return {"shoulder_pitch": -0.5, "elbow": 1.2 + 0.4 * np.sin(3 * time), "slide": 0.0}


@pytest.mark.parametrize("blend", [0.0, 0.3, 1.0])
def test_a_blend_lies_between_the_authored_pose_and_an_offset_from_it(blend):
    plain, take = (
        Take(ARM),
        Take(ARM, chains={"a": {"solver": "two_bone", "end": "hand", "relative": True, "blend": blend}}),
    )
    plain.run(2, joints=wave), take.run(2, {"rig:a": at(0, 0, -0.1)}, wave)
    assert_allclose(angles_of(plain.results, "elbow"), [wave(time / 60)["elbow"] for time in range(120)], atol=2e-3)
    assert_allclose(path(take.results, "hand") - path(plain.results, "hand"), [[0, 0, -0.1 * blend]] * 120, atol=2e-3)


def test_a_snap_either_way_moves_nothing():
    take = Take(ARM, chains={"a": {"solver": "two_bone", "end": "hand", "snap": True}})
    poses, joints = {"rig:a": at(0.3, 0.2, 0.4), "rig:a_pole": at(0, -1, 0)}, lambda time: wave(0)
    take.run(2, poses, joints)
    take.rig.set("a", blend=0)
    take.run(0.5, poses := {"rig:a": at(0.2, 0, 0.9), "rig:a_pole": at(0, 1, 0)}, joints)
    take.rig.set("a", blend=1)
    take.run(0.5, poses, joints)
    assert np.ptp(angles_of(take.results[115:]), axis=0).max() < 0.01
    assert_allclose(
        take.run(1, poses | {"rig:a": at(0.3, 0, 0.5)}, joints).link_pose("hand").position, [0.3, 0, 0.5], atol=1e-3
    )


def test_a_target_changes_its_parent_without_a_jump_and_then_rides_on_it(avatar):
    take, poses = Take(avatar, chains={"a": {"end": "left_hand", "length": 7}}), {"rig:a": at(0.3, 0.2, 1.2)}
    take.run(0.5, poses, lambda time: standing(avatar))
    take.rig.set("a", parent="chest")
    before = take.run(0.3, poses, lambda time: standing(avatar))
    assert take.longest_step("left_hand") < 2e-3
    after = take.run(1, poses, lambda time: standing(avatar, x=time - 0.8))
    assert_allclose(
        *((each.link_pose("chest").inverse() @ each.link_pose("left_hand")).position for each in (before, after)),
        atol=1e-3,
    )
    with pytest.raises(IkError, match=r"moves left_forearm by left_shoulder_raise"):
        take.rig.set("a", parent="left_forearm")


def test_contacts_outrank_a_blend_and_a_release_is_no_leap(avatar):
    bar = {"shape": "capsule", "position": [0.2, 0.25, 0.9], "turn": [1.5708, 0, 0], "radius": 0.02}
    take = Take(
        avatar,
        surfaces={"bar": bar},
        chains={"a": {"end": "left_hand", "length": 7, "blend": 0.5, "orientation_weights": 0}},
    )
    take.run(0.2, joints=lambda time: standing(avatar))
    point, rotation = take.rig.grab("left_hand")
    assert_allclose(point, np.array([0.2, point[1], 0.9]) + 0.02 * rotation[:, 2], atol=1e-5)
    result = take.run(1, {"rig:a": at(0.3, 0.2, 1.6)})
    assert result.residuals["hold:left_hand"].metres < 1e-4 and np.ptp(soles(take.results), axis=0).max() < 1e-3
    take.rig.release("left_hand")
    assert take.run(1.5, {"rig:a": at(0.3, 0.2, 1.6)}).link_pose("left_hand").position[2] > 1.15
    assert np.linalg.norm(np.diff(path(take.results[72:], "left_hand"), 2, axis=0), axis=1).max() < 0.03


def test_two_hands_on_one_prop_keep_their_places_on_it(avatar):
    take, hand = Take(avatar), Actor().poses(HANDS_AHEAD)["left_hand"]
    first = take.run(0.1, joints=lambda time: standing(avatar, left_elbow=1.5, right_elbow=1.5))
    take.rig.tie("left_hand", "right_hand")
    last = take.run(
        1, {"link:left_hand": Pose(hand.position + np.array([0.05, -0.1, 0.15]), turn(z=0.3) @ hand.rotation)}
    )
    one, other = (each.link_pose("left_hand").inverse() @ each.link_pose("right_hand") for each in (first, last))
    assert np.linalg.norm(one.position - other.position) < 1e-3 and angle_between(one.rotation, other.rotation) < 1e-2
    assert last.residuals["link:left_hand"].metres < 1e-3


def test_a_driven_joint_follows_its_curve_without_lag():
    take = Take(ARM, driven={"wrist_roll": {"driver": "elbow", "curve": [0, 0, 1, 0.5]}})
    take.rig.drive("wrist_yaw", "elbow", np.sin)
    take.run(2, joints=wave)
    elbow = angles_of(take.results, "elbow")
    assert_allclose(
        [angles_of(take.results, name) for name in ("wrist_roll", "wrist_yaw")], [elbow / 2, np.sin(elbow)], atol=1e-3
    )
    assert_allclose(elbow, [wave(time / 60)["elbow"] for time in range(120)], atol=0.01)


@pytest.mark.parametrize(("root", "least", "most"), [("pinned", 0, 1e-3), ("bounded", 0.045, 0.051), ("free", 0.1, 1)])
def test_the_root_is_pinned_bounded_or_free(root, least, most, avatar):
    take = Take(avatar, root=root, **({"root_bounds": [0.05] * 3} if root == "bounded" else {}))
    take.run(0.1, joints=lambda time: standing(avatar))
    assert (
        least
        <= take.run(1, {"link:left_hand": at(1.2, 0.2, 1.0)}).base.position[0] - take.results[0].base.position[0] + 1e-4
        <= most
    )


def test_a_rolled_foot_keeps_its_pivot(avatar):
    take, flat = Take(avatar, chains={"foot": {"end": "left_foot", "level": 1}}), at(0, 0.09, 0.08)
    for roll, pivot in ((-0.3, [-0.061, 0, -0.08]), (0.5, [0.133, 0, -0.08])):
        take.rig.set("foot", roll=roll)
        foot = take.run(0.5, {"rig:foot": flat}).link_pose("left_foot")
        assert_allclose(foot.apply(np.array(pivot)), flat.apply(np.array(pivot)), atol=1e-3)
        assert angle_between(foot.rotation, turn(y=roll)) < 1e-2


# As on many robots, the shoulder's axes do not meet, and the elbow is straight in the middle of its range.
OFFSET_ARM = urdf(
    joint("pitch", "base", "a", axis="0 1 0", speed=20),
    joint("roll", "a", "b", xyz="0 0.04 -0.015", axis="1 0 0", speed=20),
    joint("yaw", "b", "c", xyz="0 0.006 -0.1", speed=20),
    joint("elbow", "c", "d", xyz="0.016 0 -0.08", axis="0 1 0", limits=(-1, 2.1), speed=20),
    joint("twist", "d", "e", xyz="0.1 0 -0.01", axis="1 0 0", speed=20),
    joint("bend", "e", "f", xyz="0.04 0 0", axis="0 1 0", speed=20),
    joint("wave", "f", "hand", xyz="0.045 0 0", speed=20),
)


@pytest.mark.parametrize("profile", ["avatar", "robot"])
@pytest.mark.slow
def test_an_arm_with_a_pole_does_not_swing_at_the_edge_of_its_reach(profile):
    model, random = load(OFFSET_ARM), np.random.default_rng(0)
    for _ in range(12):
        positions = random.uniform(-0.5, 0.5, 7) + np.eye(7)[3] * 1.2
        hand = model.kinematics(Configuration.of(Pose(), positions)).pose(model.site("hand"))
        poses = {
            "rig:a": Pose(hand.position * random.uniform(1, 1.05), hand.rotation),
            "rig:a_pole": at(-0.5, 0.1, -0.2),
        }
        take = Take(model, profile, chains={"a": {"end": "hand", "length": 7}})
        take.run(4, poses)
        steps = np.diff([each.positions for each in take.results[-60:]], axis=0)
        assert (np.abs(steps).sum(0) - np.abs(steps.sum(0))).max() < 0.05  # it may creep, but not to and fro


@pytest.mark.parametrize("solver", ["whole_body", "two_bone"])
@pytest.mark.parametrize("beyond", [0.003, 0.006, 0.05])
def test_an_elbow_that_straightens_at_its_limit_comes_to_rest(avatar, solver, beyond):
    take = Take(avatar, chains={"a": {"solver": solver, "end": "left_hand", "length": 7}})
    arm, rest = avatar.anatomy.arms[0], avatar.kinematics(rest_configuration(avatar))
    place = rest.pose(arm.root).position + (arm.length + beyond) * unit(np.array([1, 0.5, -1]))
    take.run(4, {"rig:a": Pose(place, rest.pose(avatar.site("left_hand")).rotation)}, lambda time: standing(avatar))
    assert np.ptp([each.positions[arm.hinge] for each in take.results[-60:]]) < 0.001


@pytest.mark.parametrize("place", np.random.default_rng(0).uniform((0.8, -1.2, 1.3), (2, 1.2, 1.9), (8, 3)))
def test_a_gaze_is_shared_along_the_spine_and_is_still(avatar, place):
    take, target = Take(avatar, chains={"gaze": {"solver": "aim", "end": "head", "length": 9}}), at(*place)
    result = take.run(1, {"rig:gaze": target}, lambda time: standing(avatar))
    assert_allclose(
        result.link_pose("head").rotation[:, 0], unit(target.position - result.link_pose("head").position), atol=1e-3
    )
    twists = [result.positions[avatar.joint_index(f"{name}_twist")] for name in ("thoracic", "neck", "skull")]
    assert_allclose(twists, np.mean(twists), atol=0.03)
    assert np.ptp([each.positions for each in take.results[20:]], axis=0).max() < 1e-4


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ({"end": "left_hnd"}, "did you mean left_hand"),
        ({"end": "left_hand", "solver": "two_bone", "length": 2}, "too few"),
        ({"end": "left_hand", "parent": "head"}, "by the base"),
        ({"end": "left_hand", "solver": "ccd", "shares": [1]}, "one for each"),
        ({"end": "left_foot"}, "balances the robot"),
    ],
)
def test_a_bad_chain_is_refused_with_its_reason(chain, cause, robot):
    with pytest.raises(IkError, match=cause):
        Take(robot, "robot", chains={"a": chain})


def test_solve_takes_a_file_as_the_layer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fk.csv").write_text("time,elbow (deg),slide\n" + "".join(f"{row / 60},{60 + row},0\n" for row in range(30)))
    Path("ik.csv").write_text("time,rig:arm.x,rig:arm.y,rig:arm.z\n7,0,0,0.05\n")
    options = [
        "--robot",
        str(MODELS / "arm.xacro"),
        "--settings",
        str(MODELS.parents[1] / "config/rig_example.yaml"),
        "--set=rig.chains.arm.relative=true",
    ]
    assert main(["solve", "--layer", "fk.csv", "--input", "ik.csv", "--output", "out.npz", *options]) == 0
    with np.load("out.npz") as found:
        assert_allclose(
            found["link_positions"][-1, -1], [0.3 + 0.3 * np.cos(1.5533), 0.3 * np.sin(1.5533), 0.65], atol=2e-3
        )


def test_a_fast_authored_motion_is_followed_without_lag(avatar):
    pipeline, swung = Pipeline(avatar), [name for name in avatar.joint_names if "shoulder" in name or "wrist" in name]
    for n in range(60):
        angle = 0.5 * np.sin(n / 4)
        result = pipeline.step(Frame(n / 60, {}, joints=dict.fromkeys(swung, angle)))
        assert result.positions[[avatar.joint_index(name) for name in swung]] == pytest.approx(angle, abs=0.01)


def test_a_chains_live_setting_outlasts_a_reset():
    take = Take(ARM, chains={"a": {"end": "hand", "orientation_weights": 0}})
    rest = path([take.run(0.1)], "hand")[0]
    take.rig.set("a", blend=0.5)
    take.pipeline.reset()
    result = take.run(1, {"rig:a": at(0.3, 0.2, 0.6)})
    assert_allclose(path([result], "hand")[0], (rest + np.array([0.3, 0.2, 0.6])) / 2, atol=1e-3)


@pytest.mark.parametrize("links", [("left_foot", "left_hand"), ("left_hand", "left_foot")])
def test_a_leg_that_balances_cannot_be_tied(links, robot):
    with pytest.raises(IkError, match="left_foot is on a leg that balances"):
        Take(robot, "robot").rig.tie(*links)
