import pytest

from ik_node import Model
from ik_node.model.mjcf import mjcf_files
from test.urdfs import joint, urdf

WEDGE = "v 0 0 0\nv {} 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
HULL = '<collision><geometry><mesh filename="parts/wedge.obj"/></geometry></collision>'
XACRO = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return {(folder / name).resolve() for name in files}


def test_a_xacro_lists_what_it_includes_and_loads_and_its_meshes(tmp_path):
    link = f"<link name=\"${{xacro.load_yaml('names.yaml')[0]}}\">{HULL}</link>"
    files = {
        "robot.xacro": XACRO.format('<xacro:include filename="parts/arm.xacro"/>'),
        "parts/arm.xacro": XACRO.format(link + joint("hinge", "base", "tip")),
        "parts/names.yaml": "[base]",
        "parts/wedge.obj": WEDGE.format(1),
    }
    expected = written(tmp_path, files)
    assert set(Model.load(tmp_path / "robot.xacro").with_base("floating").files) == expected


def test_an_mjcf_lists_what_it_includes_and_its_meshes(tmp_path, monkeypatch):
    pytest.importorskip("mujoco")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    arm = '<worldbody><body><joint/><geom type="mesh" mesh="wedge"/></body></worldbody>'
    files = {
        "scene.mjcf": '<mujoco><include file="parts/arm.xml"/><asset><mesh file="other/rock.obj"/></asset></mujoco>',
        "parts/arm.xml": f'<mujoco><asset><mesh file="wedge.obj"/></asset>{arm}</mujoco>',
        "parts/wedge.obj": WEDGE.format(1),
        "other/rock.obj": WEDGE.format(2),
    }
    expected = written(tmp_path, files)
    assert set(Model.load(tmp_path / "scene.mjcf").files) == expected == set(mjcf_files(tmp_path / "scene.mjcf"))


def test_an_edited_mesh_is_read_again(tmp_path):
    text = urdf(joint("hinge", "base", "tip")).replace("</inertial>", f"</inertial>{HULL}")
    for length in (1, 25):
        written(tmp_path, {"robot.urdf": text, "parts/wedge.obj": WEDGE.format(length)})
        shape = Model.load(tmp_path / "robot.urdf").tree.description.links["tip"].collisions[0]
        assert shape.points()[:, 0].max() == length
