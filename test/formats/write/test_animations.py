"""BVH and VRM Animation, as other programs read them, and as captures for another model."""

import json
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import Frame, IkError, Model, Performer, Pipeline, Pose, Settings, open_recording
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion
from ik_node.geometry.rotations import angle_between, unit
from ik_node.inputs import is_recording
from ik_node.model.gltf.gltf import Gltf
from ik_node.model.kinematics import Configuration
from test.figures import TO_GLTF, figure, write_figure, write_glb

needs_npm = pytest.mark.skipif(not (Path(__file__).parents[2] / "node_modules/@pixiv").exists(), reason="npm install")
A_POSE = {"droop": 0.7, "rolled": True, "unit": 0.01, "twist_bones": True}
PARTS = {"hand": "Hand", "foot": "Foot", "elbow": "LowerArm", "knee": "LowerLeg"}


def danced(model):
    """Ten poses of the performer, with closed hands, as frames at 30 Hz."""
    pipeline, grips = Pipeline(model), {"left": 1.0, "right": 1.0}
    frames = [Frame(frame.time, frame.poses, grips) for frame in islice(Performer(), 0, 541, 6)]
    poses = [pipeline.step(frame).configuration for frame in frames]
    return [Sample(index / 30, pose) for index, pose in enumerate(poses[::10])]


def written(path, model, samples):
    write_motion(path, samples, model, OutputSettings())
    return path


def replayed(*paths):
    words = ["node", Path(__file__).with_name("animations.mjs"), *paths]
    report = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert not report.get("faults")
    frames = report["frames"]
    return {name: np.array([frame[name] for frame in frames]) @ TO_GLTF for name in frames[0]}


def solved(model, samples, site):
    return np.array([model.kinematics(sample.configuration).pose(site).position for sample in samples])


def as_vrm(folder, version):
    """With the licence that three-vrm asks for."""
    document, binary = figure(vrm=version, rolled=bool(version))
    (extension,) = document["extensions"].values()
    extension["specVersion"] = f"{version}.0"
    extension["meta"]["licenseUrl"] = "https://vrm.dev/licenses/1.0/"
    return write_glb(folder / "me.vrm", document, binary)


@needs_npm
@pytest.mark.parametrize("name", ["avatar", "robot"])
def test_a_bvh_has_a_urdfs_wrists_and_ankles_where_they_were_solved(name, request, tmp_path):
    samples = danced(model := request.getfixturevalue(name))
    joints = replayed(written(tmp_path / "a.bvh", model, samples))
    for side in ("left", "right"):
        for part, bone in PARTS.items():
            true = solved(model, samples, model.anatomy.parts()[f"{side}_{part}"])
            assert_allclose(joints[side.title() + bone] / 100, true, atol=1e-4 if part in ("hand", "foot") else 0.01)


@needs_npm
def test_a_bvh_has_a_characters_own_bones_and_their_names_stay_one_word(tmp_path):
    model = Model.load(write_figure(tmp_path / "me.glb", **A_POSE, rename=lambda name: f"JOINT {{左}} {name}"))
    samples = danced(model)
    joints = replayed(written(tmp_path / "a.bvh", model, samples))
    for name in ("Hips", "Head", "LeftForeArm", "LeftIndex3", "RightThumb3", "RightToeBase"):
        true = solved(model, samples, model.site(f"JOINT {{左}} {name}"))
        assert_allclose(joints[f"JOINT__左__{name}"] / 100, true, atol=1e-4)


def test_a_bvhs_curves_do_not_jump_in_a_somersault(avatar, tmp_path):
    turns = Rotation.from_rotvec(np.outer(np.radians(range(0, 730, 10)), [0, 1, 0])).as_matrix()
    poses = [Configuration.of(Pose(rotation=turn), avatar.neutral().positions) for turn in turns]
    path = written(tmp_path / "a.bvh", avatar, [Sample(index / 30, pose) for index, pose in enumerate(poses)])
    rows = np.loadtxt(path.read_text().splitlines()[-len(poses) :])
    assert_allclose(rows[:, 3:6], np.outer(range(0, 730, 10), [0, 1, 0]), atol=1e-3)


def test_a_bvh_of_unevenly_timed_frames_keeps_their_duration(avatar, tmp_path):
    samples = [Sample(time, avatar.neutral()) for time in (5, 5.02, 5.04, 5.06, 5.06, 5.2)]
    assert list(open_recording(written(tmp_path / "a.bvh", avatar, samples)))[-1].time == pytest.approx(0.2, abs=0.021)


@needs_npm
@pytest.mark.parametrize("version", [0, 1])
def test_three_vrm_plays_a_vrma_on_its_own_character_as_it_was_solved(version, tmp_path):
    samples = danced(model := Model.load(character := as_vrm(tmp_path, version)))
    joints = replayed(written(tmp_path / "a.vrma", model, samples), character)
    names = {"head": "Head", "leftHand": "LeftHand", "rightFoot": "RightFoot", "leftThumbDistal": "LeftThumb3"}
    for part, name in names.items():
        facing_x = joints[part] * ([1, 1, 1] if version else [-1, -1, 1])
        assert_allclose(facing_x, solved(model, samples, model.site(name)), atol=1e-4)


@needs_npm
def test_a_robots_vrma_points_a_characters_limbs_as_its_own(robot, tmp_path):
    samples, sites = danced(robot), robot.anatomy.parts()
    joints = replayed(written(tmp_path / "a.vrma", robot, samples), as_vrm(tmp_path, 1))
    for middle, end in (("elbow", "hand"), ("knee", "foot")):
        own = solved(robot, samples, sites[f"left_{end}"]) - solved(robot, samples, sites[f"left_{middle}"])
        theirs = joints[f"left{PARTS[end]}"] - joints[f"left{PARTS[middle]}"]
        assert_allclose(list(map(unit, theirs)), list(map(unit, own)), atol=0.03)
    assert_allclose(joints["leftFoot"][0, 2], 0.08, atol=0.02)


@pytest.mark.parametrize("suffix", [".bvh", ".vrma"])
def test_only_our_own_animation_is_replaced(suffix, avatar, tmp_path):
    samples = [Sample(0, avatar.neutral())]
    path = written(written(tmp_path / f"a{suffix}", avatar, samples), avatar, samples)
    path.write_bytes(edited := path.read_bytes().replace(b"ik_node", b"Blender").replace(b"Hips", b"Root"))
    with pytest.raises(IkError, match="--force"):
        written(path, avatar, samples)
    assert path.read_bytes() == edited


def without_mesh(path):
    gltf = Gltf(path)
    del gltf.json["skins"], gltf.json["meshes"]
    return write_glb(path, gltf.json, bytes(gltf.binary))


@pytest.mark.parametrize(
    ("kind", "suffix", "changed"),
    [
        (A_POSE, ".glb", Path),
        (A_POSE, ".glb", without_mesh),
        ({"vrm": 0}, ".glb", Path),
        ({"vrm": 1, "rename": None}, ".vrma", Path),
        (A_POSE, ".vrma", Path),
        (A_POSE, ".bvh", Path),
    ],
)
def test_an_animation_is_a_capture_of_the_characters_body_and_fingers(kind, suffix, changed, tmp_path):
    samples = danced(model := Model.load(write_figure(tmp_path / "me.vrm", **kind)))
    path = changed(written(tmp_path / f"a{suffix}", model, samples))
    frames, sites = list(open_recording(path)), model.anatomy.parts()
    assert is_recording(path) and not is_recording(tmp_path / "me.vrm") and frames[-1].time == pytest.approx(0.3)
    for frame, sample in zip(frames[1:], samples[1:], strict=True):
        kinematics = model.kinematics(sample.configuration)
        for role in ("head", "left_hand", "right_elbow", "pelvis", "left_foot"):
            true = kinematics.pose(sites[role])
            assert_allclose(frame.poses[role].position, true.position, atol=0.02, err_msg=role)
            assert angle_between(frame.poses[role].rotation, true.rotation) < 0.1, role
    tip = frames[-1].poses["left_hand"].inverse() @ frames[-1].poses["left_index_tip"]
    assert tip.rotation[1, 0] < -0.5  # it is curled, and points back at the wrist


def test_an_animation_is_chosen_by_name_and_its_splines_are_followed(tmp_path, caplog):
    document, binary = figure()
    keys = np.array([0, 1, *[0] * 3, 0, 0.97, 0, 0, 0, 2, 0, 0, 0, 0, 0.97, 1, *[0] * 3], "<f4")
    document["bufferViews"].append({"buffer": 0, "byteOffset": len(binary), "byteLength": keys.nbytes})
    times, view = len(document["accessors"]), {"bufferView": len(document["bufferViews"]) - 1, "componentType": 5126}
    document["accessors"] += [
        view | {"count": 2, "type": "SCALAR"},
        view | {"count": 6, "type": "VEC3", "byteOffset": 8},
    ]
    sampler = {"input": times, "output": times + 1, "interpolation": "CUBICSPLINE"}
    channels = [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]
    document["animations"] = [{"name": name, "samplers": [sampler], "channels": channels} for name in ("idle", "slide")]
    path = write_glb(tmp_path / "a.glb", document, binary + keys.tobytes())
    for frame in open_recording(path, Settings().updated({"input.animation": "slide"})):
        # It leaves at 2 m/s and stops after 1 m, so it brakes evenly.
        assert frame.poses["pelvis"].position[0] == pytest.approx(2 * frame.time - frame.time**2, abs=0.005)
    assert not caplog.text and len(open_recording(path)) == 25 and "'slide'" in caplog.text


def test_a_character_without_an_animation_is_no_input(tmp_path):
    with pytest.raises(IkError, match=r"has no animation.*--robot"):
        open_recording(write_figure(tmp_path / "me.vrm", vrm=1))
