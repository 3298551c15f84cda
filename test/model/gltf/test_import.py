import json
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh

from ik_node import Frame, IkError, Model, Pipeline, Pose, Settings
from ik_node.cli.main import main
from ik_node.model.gltf import gltf
from ik_node.model.hands import hands_of
from test.actor import HANDS_AHEAD, Actor
from test.figures import figure, write_figure, write_glb
from test.motion.test_grasping import gap, run, tracked_hands

UNREAL = {"ForeArm": "lowerarm", "Arm": "upperarm", "UpLeg": "thigh", "Leg": "calf", "Shoulder": "clavicle"}
KINDS = {
    "mixamo": {"rename": "mixamorig:{}".format, "unit": 0.01, "rolled": True},
    "unreal": {
        "rename": lambda name: (
            UNREAL.get(part := name.removeprefix("Left").removeprefix("Right"), part.lower())
            + f"_{name[0].lower()}" * (part != name)
        ),
        "droop": 0.8,
        "rolled": True,
        "twist_bones": True,
    },
    "unnamed": {"rename": None, "droop": 0.6, "rolled": True},
    "vrm 0": {"vrm": 0, "rename": None},
    "vrm 1": {"vrm": 1, "rolled": True},
}


def followed(model):
    pipeline = Pipeline(model)
    return [pipeline.step(Frame(n / 30, Actor().devices(HANDS_AHEAD), {"left": 1.0})) for n in range(30)][-1]


def skin_of(result):
    return result.solution.model.skin.vertices(result.solution.kinematics)[0]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return followed(Model.load(write_figure(tmp_path_factory.mktemp("plain") / "me.glb")))


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_of_rigging_one_figure_gives_the_same_body(tmp_path, plain, kind):
    model = Model.load(write_figure(tmp_path / "me.vrm", **KINDS[kind]))
    result = followed(model)
    assert sorted(model.joint_names) == sorted(plain.solution.model.joint_names)
    assert {joint.provenance for joint in model.tree.joints} == {"guardrail"}
    for part, site in model.anatomy.parts().items():
        wanted = plain.solution.kinematics.pose(plain.solution.model.anatomy.parts()[part])
        assert result.solution.kinematics.pose(site).position == pytest.approx(wanted.position, abs=0.003), part
    assert np.median(np.linalg.norm(skin_of(result) - skin_of(plain), axis=1)) < 0.002


def test_it_stands_on_the_floor_and_closes_the_hand_that_grips(plain):
    model = plain.solution.model
    assert skin_of(plain)[:, 2].min() == pytest.approx(0, abs=0.01) and skin_of(plain)[:, 2].max() > 1.65
    assert list(hands_of(model)["left"].fingers) == ["thumb", "index", "middle"]
    left, right = (plain.positions[model.joint_index(f"{side}_index_2")] for side in ("left", "right"))
    assert left > 1.2 and abs(right) < 0.05
    assert model.site("Hair").body == model.site("Head").body


def test_scaling_touches_no_limit_and_no_joint_angle(tmp_path, plain):
    small = Model.load(write_figure(tmp_path / "me.glb"), Settings().updated({"model.height": 0.7}).model)
    limits, result = plain.solution.model.limits, followed(small)
    assert (small.limits.lower == limits.lower).all() and (small.limits.upper == limits.upper).all()
    assert skin_of(result)[:, 2].max() == pytest.approx(0.4 * skin_of(plain)[:, 2].max(), abs=0.01)
    assert result.positions == pytest.approx(plain.positions, abs=0.05)


def test_a_creature_takes_link_targets(tmp_path):
    document, binary = figure()
    document["nodes"][1]["rotation"] = [0.7071068, 0, 0, 0.7071068]  # on all fours
    model = Model.load(write_glb(tmp_path / "beast.glb", document, binary))
    pipeline = Pipeline(model)
    target = model.kinematics(model.neutral()).pose(model.site("LeftHand")) @ Pose(np.array([0.1, -0.2, 0]))
    result = [pipeline.step(Frame(n / 30, {"link:LeftHand": target})) for n in range(10)][-1]
    assert model.anatomy is None and result.link_pose("LeftHand").position == pytest.approx(target.position, abs=1e-3)


def test_convert_writes_a_urdf_whose_meshes_are_the_skin_and_whose_names_stay_text(tmp_path):
    source = write_figure(tmp_path / "me.glb", droop=0.5, rename='../<b x="$(a)">${{1}}&\x00{}'.format)
    assert main(["convert", str(source), str(tmp_path / "first")]) == 0
    (tmp_path / "first").rename(tmp_path / "my out")  # it can be moved
    assert all(file.stem.isalnum() for file in (tmp_path / "my out").iterdir())
    model, original = Model.load(tmp_path / "my out/avatar.urdf"), Model.load(source)
    assert '../<b x="$(a)">${1}&Head' in model.tree.links and model.joint_names == original.joint_names
    link = '../<b x="$(a)">${1}&LeftForeArm'
    mesh = trimesh.load_mesh(model.tree.description.links[link].visuals[0].file)
    assert mesh.visual.material.image.size == (1, 2)
    assert mesh.bounds == pytest.approx(np.array([[-0.03, -0.145, -0.03], [0.03, 0.26, 0.03]]), abs=0.15)
    assert np.isclose(mesh.vertices[:, 1], 0.26, atol=1e-4).sum() >= 8  # the wrist's ring, straightened
    assert main(["convert", str(source), str(tmp_path / "my out")]) == 1


@pytest.mark.parametrize("option", ["--robot", "--layer"])
def test_a_vrm_animation_is_called_what_it_is(option, tmp_path, capsys):
    path = write_figure(tmp_path / "wave.vrma")
    assert main(["view", option, str(path)]) == 1 and "is a VRM animation" in capsys.readouterr().err


def test_the_urdf_command_converts_by_itself(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert main(["urdf", "--robot", str(write_figure(tmp_path / "me.vrm", vrm=1))]) == 0
    meshes = [mesh.get("filename") for mesh in ElementTree.fromstring(capsys.readouterr().out).iter("mesh")]
    assert len(meshes) > 15 and all(name.startswith((tmp_path / "ik_node").as_uri()) for name in meshes)


def test_a_gltf_with_its_files_beside_it_is_the_same_character(tmp_path, plain):
    document, binary = figure()
    (tmp_path / "my data.bin").write_bytes(binary)
    document["buffers"][0]["uri"] = "my%20data.bin"
    (tmp_path / "me.gltf").write_text(json.dumps(document), "utf-8-sig")
    assert skin_of(followed(Model.load(tmp_path / "me.gltf"))) == pytest.approx(skin_of(plain), abs=1e-6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.pop("skins"), "has no skin"),
        (lambda d: d["nodes"][-1].pop("mesh"), "has no skin"),
        (lambda d: d.update(extensionsRequired=["KHR_draco_mesh_compression"]), "Draco compression"),
        (lambda d: d.update(extensionsRequired=["EXT_meshopt_compression"]), "meshopt compression"),
        (lambda d: d["images"][0].update(uri="../secret.png"), "outside its own folder"),
        (lambda d: d["images"][0].update(uri="%2e%2e/secret.png"), "outside its own folder"),
        (lambda d: d["images"][0].update(uri="link.png"), "outside its own folder"),
        (lambda d: d["buffers"][0].update(uri="file:///secret.bin"), "outside its own folder"),
        (lambda d: d["accessors"][0].update(count=10**7), "more vertices than the limit"),
        (lambda d: d["accessors"][4].update(count=10**12), "more numbers than the limit"),
        (lambda d: d["accessors"][0].update(count=10**5), "outside its buffer view"),
        (lambda d: d["nodes"][5].update(children=[len(d["nodes"]) - 2]), "form a loop"),
        (lambda d: d["skins"][0].update(joints=[0, 1, 2]), "a bone that its skin does not have"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, spoil, message):
    (tmp_path / "secret.png").write_text("secret")
    (folder := tmp_path / "avatar").mkdir()
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    document, binary = figure()
    spoil(document)
    with pytest.raises(IkError, match=message):
        Model.load(write_glb(folder / "me.glb", document, binary))


def test_a_file_that_is_cut_short_or_too_large_is_refused(tmp_path):
    path = write_figure(tmp_path / "me.glb")
    for size, message in ((9000, "cut short"), (gltf.LARGEST_FILE + 1, "larger than the limit")):
        with path.open("r+b") as file:
            file.truncate(size)
        with pytest.raises(IkError, match=message):
            Model.load(path)


def test_tracked_fingers_move_the_characters_own(plain):
    model = plain.solution.model
    curled = run(model, lambda time: Frame(time, tracked_hands({"middle": 3.6})))[-1]
    middle, index = (curled.positions[model.joint_index(f"right_{finger}_2")] for finger in ("middle", "index"))
    assert middle > 1.2 and index < 0.05
    pinched = run(model, lambda time: Frame(time, tracked_hands({"index": 1.8}, touching="index")))[-1]
    assert gap(pinched, "left_thumb_tip", "left_index_tip") < 0.003
