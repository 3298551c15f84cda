"""Each reader gets spoilt files. It must refuse one with our own error, or give something that solves to finite joints.

FUZZ_ROUNDS=2000 makes a thorough run of it.
"""

import json
import os
import random
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from ik_node import Frame, IkError, Model, Performer, Pipeline, Pose, Settings, open_recording, pipeline_for
from ik_node.devices.vmc import protocol
from ik_node.devices.webxr.message import parse
from ik_node.formats.calibration_file import save_calibration
from ik_node.formats.pose_file import load_pose, save_pose
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion
from ik_node.inputs import frames_for
from ik_node.model.gltf.gltf import Gltf
from test.actor import HANDS_AHEAD, STANDING
from test.figures import write_figure
from test.skeletons import write_bvh
from test.tables import write_table
from test.urdfs import joint, urdf

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25"))
TOKEN = re.compile(r'-?\d[\d.]*(?:e-?\d+)?|"[^"\n]*"|\w+')
ODD = ["0", "-1", "1", "3", "1e308", "-1e30", "1e-320", "9" * 400, "nan", ".inf", "NaN", "null", "true", "[]", "{}"]
ODD += ['""', '"0 0 0"', '"1e200 0 0"', '"1e-200"', '"-1"', "", "\0", "é", "[[1]]", "&a [*a]"]
FRAMES = list(islice(Performer(), 3))


def spoilt(text, dice):
    for _ in range(dice.choice([1, 1, 2, 5])):
        tokens = list(TOKEN.finditer(text))
        if not tokens:
            break
        (start, end), other = dice.choice(tokens).span(), dice.choice(tokens)
        text = dice.choices(
            [
                text[:start] + dice.choice(ODD) + text[end:],
                text[:start] + other[0] + text[end:],
                text[:start] + text[other.start() :],
                text[:end],
            ],
            [12, 4, 1, 1],
        )[0]
    return text


def solve(pipeline, frames=FRAMES):
    for frame in islice(frames, 3):
        assert np.isfinite(pipeline.step(frame).configuration.q).all()


def solve_model(path):
    model = Model.load(path)
    solve(Pipeline(model), FRAMES if model.anatomy else [Frame(0, {f"link:{model.tree.links[-1]}": Pose()})])
    return model


def solve_recording(path, model):
    recording = open_recording(path)
    solve(pipeline_for(model, Settings(), recording), recording)


def solve_layer(path, model):
    solve(Pipeline(model), frames_for(None, Settings().updated({"input.layer": str(path)}), model))


def write_joints(path, model):
    samples = [Sample(frame.time, Pipeline(model).step(frame).configuration) for frame in FRAMES]
    write_motion(path, samples, model, OutputSettings())


def write_gltf(path, _):
    write_joints(path.with_suffix(".glb"), Model.load(write_figure(path.with_suffix(".vrm"), vrm=0)))
    gltf = Gltf(path.with_suffix(".glb"))
    path.with_suffix(".bin").write_bytes(gltf.binary)
    gltf.json["buffers"][0]["uri"] = path.with_suffix(".bin").name
    path.write_text(json.dumps(gltf.json))


def solve_gltf(path, _):
    model = solve_model(path)
    assert all(np.isfinite(each).all() for each in model.skin.vertices(model.kinematics(model.neutral())))
    solve_layer(path, model)
    solve_recording(path, model)


ARM = urdf(
    joint("a", "base", "b"),
    joint("c", "b", "d", "prismatic", "0 1 0"),
    joint("e", "d", "f", extra='<mimic joint="a"/>'),
)
SETTINGS = """
axes: ros
input: {trackers: [head], length: m}
output: {rate: 30, joints: [left_elbow]}
targets: {left_hand: {position_weights: [1, 1, 0]}}
collision: {margin: 0.01, obstacles: {ball: {shape: capsule, radius: 0.1}}}
rig:
  chains: {arm: {end: [right_hand], length: 7, blend: 0.5, offset: [0, 0, 0.1]}}
  driven: {left_forearm_roll: {driver: left_elbow, curve: [0, 0, 1, 0.5]}}
"""
READERS = {
    "arm.urdf": (lambda path, _: path.write_text(ARM), lambda path, _: solve_model(path)),
    "humanoid.urdf": (
        lambda path, model: path.write_text(model.tree.description.portable_xml()),
        lambda path, _: solve_model(path),
    ),
    "me.gltf": (write_gltf, solve_gltf),
    "trackers.csv": (lambda path, _: write_table(path, FRAMES), solve_recording),
    "take.bvh": (lambda path, _: write_bvh(path, [STANDING, HANDS_AHEAD]), solve_recording),
    "joints.csv": (write_joints, solve_layer),
    "settings.yaml": (
        lambda path, _: path.write_text(SETTINGS),
        lambda path, model: solve(Pipeline(model, Settings.load(path))),
    ),
    "calibration.yaml": (
        lambda path, model: save_calibration(Pipeline(model).operator.tracking.calibration, path),
        lambda path, model: solve(Pipeline(model, Settings(calibration=str(path)))),
    ),
    "pose.yaml": (lambda path, model: save_pose(model.neutral(), model, path), load_pose),
}


@pytest.mark.parametrize("name", READERS)
def test_a_spoilt_file_is_refused_or_solved(tmp_path, avatar, name):
    (write, read), path = READERS[name], tmp_path / name
    write(path, avatar)
    read(path, avatar)
    clean = path.read_text()
    for seed in range(ROUNDS):
        path.write_text(spoilt(clean, random.Random(seed)), "utf-8")
        with suppress(IkError):
            read(path, avatar)


def test_a_spoilt_message_is_dropped_or_has_valid_poses():
    values = [0.1, 1.5, 0, 0, 0, 0, 1]
    text = json.dumps({"head": values, "left": {"wrist": values, "tips": [values], "buttons": [1], "axes": [0, 1]}})
    packet = protocol.packed([protocol.pose_message(protocol.TRACKER, "waist", Pose())] * 2)
    for dice in map(random.Random, range(20 * ROUNDS)):
        with suppress(ValueError):
            assert all(pose.is_valid() for pose in parse(spoilt(text, dice))[0].poses.values())
        noisy = bytes(dice.randrange(256) if dice.random() < 0.03 else byte for byte in packet)
        found = [protocol.named_pose(arguments) for _, arguments in protocol.unpacked(noisy)]
        assert all(pose.is_valid() for _, pose in filter(None, found))


@pytest.mark.parametrize("depth", [0, 12])
def test_yaml_that_repeats_itself_without_end_is_refused(tmp_path, depth):
    lines = [f"k{n + 1}: &k{n + 1} {{{', '.join(f'{key}: *k{n}' for key in 'abcdefgh')}}}" for n in range(depth)]
    (tmp_path / "settings.yaml").write_text("\n".join(["k0: &k0 {a: 1}" if depth else "k0: &k0 {a: *k0}", *lines]))
    with pytest.raises(IkError):
        Settings.load(tmp_path / "settings.yaml")
