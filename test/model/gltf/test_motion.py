import json
import socket
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from ik_node import Model, Performer, Pipeline, Pose, Settings
from ik_node.cli.main import main
from ik_node.devices.live import avatar_sender
from ik_node.devices.vmc import protocol
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion
from ik_node.geometry.rotations import angle_between, from_roll_pitch_yaw
from ik_node.inputs import frames_for
from ik_node.model.gltf.gltf import Gltf
from ik_node.model.kinematics import Configuration
from test.figures import TO_GLTF, figure, write_glb

KIND = {"droop": 0.7, "rolled": True, "unit": 0.01, "twist_bones": True}


def danced(folder, **kind):
    model = Model.load(write_glb(folder / "me.vrm", *figure(**kind)))
    pipeline = Pipeline(model)
    results = list(map(pipeline.step, islice(Performer(), 0, 400, 5)))
    write_motion(folder / "dance.glb", (Sample(r.time, r.configuration) for r in results), model, OutputSettings())
    return pipeline, results, folder / "dance.glb"


@pytest.fixture(scope="module")
def dance(tmp_path_factory):
    return danced(tmp_path_factory.mktemp("dance"), **KIND)


@pytest.mark.skipif(not (Path(__file__).parents[2] / "node_modules/three").exists(), reason="npm is not installed")
def test_an_export_is_valid_and_another_reader_replays_its_joints_and_its_skin(dance):
    pipeline, results, path = dance
    character, chosen = pipeline.model.skin.character, results[5:-1:20]
    words = ["node", Path(__file__).with_name("replay.mjs"), path, *(str(each.time) for each in chosen)]
    report = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert report["errors"] == []
    for result, frame in zip(chosen, report["frames"], strict=True):
        for bone in (character.base, *character.hinges):
            replayed = frame["nodes"][character.armature.nodes[bone]] @ TO_GLTF
            assert replayed == pytest.approx(result.link_pose(character.links[bone]).position, abs=1e-4)
        (vertices,) = pipeline.model.skin.vertices(result.solution.kinematics, "linear")
        assert frame["vertices"] @ TO_GLTF == pytest.approx(vertices, abs=1e-4)


def test_an_export_keeps_all_that_the_file_had(tmp_path):
    (document, binary), exported = figure(vrm=0), Gltf(danced(tmp_path, vrm=0)[2])
    assert exported.binary.startswith(binary)
    for key, value in document.items():
        kept = exported.json[key][: len(value)] if key in ("accessors", "bufferViews") else exported.json[key]
        assert kept == value or key == "buffers"


@pytest.mark.slow
def test_an_animation_is_a_layer_that_gives_back_the_motion(dance):
    pipeline, results, path = dance
    settings = Settings().updated({"input.layer": str(path)})
    layered = Pipeline(pipeline.model, settings)
    replayed = list(map(layered.step, frames_for(None, settings, pipeline.model)))
    for link in ("Head", "LeftHand", "RightIndex3", "RightFoot"):
        assert replayed[-1].link_pose(link).position == pytest.approx(results[-1].link_pose(link).position, abs=0.002)


def test_only_a_character_can_be_written_as_glb(dance, tmp_path, capsys):
    assert main(["solve", "--layer", str(dance[2]), "--output", str(tmp_path / "out.glb")]) == 1
    assert "is a URDF" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", [KIND, {"vrm": 0}])
def test_vmc_bones_put_the_hand_where_it_was_solved(tmp_path, kind):
    pipeline, results, _ = danced(tmp_path, **kind)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(2)
        avatar_sender(pipeline.model, f"127.0.0.1:{listener.getsockname()[1]}").send(results[-1].solution.kinematics, 0)
        messages = list(protocol.unpacked(listener.recv(65536)))
    bones, pose = dict(protocol.named_pose(values) for address, values in messages if address == protocol.BONE), Pose()
    for name in ("Hips", "Spine", "Chest", "LeftShoulder", "LeftUpperArm", "LeftLowerArm", "LeftHand"):
        pose = pose @ bones[name]
    assert pose.values() == pytest.approx(results[-1].link_pose("LeftHand").values(), abs=1e-4)
    assert "RightThumbIntermediate" in bones


def test_vmc_out_has_the_face_in_the_same_bundle_as_the_bones_of_any_humanoid(avatar):
    osc = pytest.importorskip("pythonosc.osc_bundle")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(2)
        sender = avatar_sender(avatar, f"127.0.0.1:{listener.getsockname()[1]}")
        sender.face = {"あ": 0.5, "broken": np.nan} | {f"{number:0100}": 1.0 for number in range(1000)}
        sender.send(avatar.kinematics(avatar.neutral()), 0)
        messages = [(each.address, *each.params[:2]) for each in osc.OscBundle(listener.recv(65536))]
    shapes = [message[1:] for message in messages if message[0] == "/VMC/Ext/Blend/Val"]
    assert shapes[0] == ("あ", 0.5) and len(shapes) == 256 and "broken" not in dict(shapes)
    assert ("/VMC/Ext/Bone/Pos", "LeftUpperArm") in [message[:2] for message in messages]
    assert messages[-1] == ("/VMC/Ext/Blend/Apply",)


@pytest.mark.parametrize(("lift", "bend"), [(0.0, 0.6), (0.3, 0.0)])
def test_toes_lie_on_the_floor_under_a_raised_heel_and_are_straight_in_the_air(tmp_path, lift, bend):
    model = Model.load(write_glb(tmp_path / "me.vrm", *figure(vrm=1, toes=True)))
    names, zero = model.skin.character.armature.names, model.kinematics(model.neutral())
    ball = zero.pose(model.site("LeftToeBase")).position
    height = ball[2] - model.skin.vertices(zero)[0][:, 2].min()
    tipped = Pose(np.array([0, 0, height + lift]), from_roll_pitch_yaw(0, 0.6, 0)) @ Pose(-ball)
    kinematics = model.kinematics(Configuration.of(tipped, model.neutral().positions))
    foot, toes = (model.skin.motions(kinematics)[names.index(f"Left{name}"), :3, :3] for name in ("Foot", "ToeBase"))
    assert angle_between(foot, toes) == pytest.approx(bend, abs=0.02)
    assert model.skin.vertices(kinematics)[0][:, 2].min() > lift - 0.1 * bool(lift) - 0.005
