"""Odd URDFs, with urdfdom's own check_urdf as the judge where it is installed."""

import shutil
import subprocess

import pytest

from ik_node import IkError, Model, Settings
from test.figures import write_figure
from test.urdfs import PLANAR_ARM, joint, load, urdf

XACRO = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'


def holding(text, robot=PLANAR_ARM):
    return robot.replace('<link name="lower">', f'{text}<link name="lower">')


def drawn(visual):
    return PLANAR_ARM.replace('<link name="base"/>', f'<link name="base"><visual>{visual}</visual></link>')


ODD = {
    "dashes in a comment": holding(f"<!-- {'-' * 300} arm --->"),
    "a link in a comment": holding('<!-- <link name="old"/> <!-- & -->'),
    "an undeclared prefix": holding('<gazebo><sensor:camera a:b="c"/></gazebo>'),
    "a default namespace": PLANAR_ARM.replace("<robot", '<robot xmlns="http://www.ros.org"'),
    "a Windows byte in a comment": b'<?xml version="1.0" encoding="UTF-8"?>'
    + holding("<!-- ±90° -->").encode("cp1252"),
    "a Windows byte in a name": holding('<material name="grün"><color rgba="0 1 0 1"/></material>').encode("cp1252"),
    "Shift-JIS in a comment": holding("<!-- 左腕の表示 -->").encode("shift_jis"),
    "a wrong declared encoding": '<?xml version="1.0" encoding="utf-16"?>' + PLANAR_ARM,
    "a byte order mark and a blank line": '\ufeff\n<?xml version="1.0"?>' + PLANAR_ARM,
    "a licence before the declaration": '<!-- BSD -->\n<?xml version="1.0"?>\n' + PLANAR_ARM,
    "a document type": "<!DOCTYPE robot>" + PLANAR_ARM,
    "a stray xacro element": holding("<xacro:sensor/>").replace("<robot", XACRO),
    "an undeclared stray xacro element": holding("<xacro:sensor/>"),
    "a leftover property": holding('<!-- -- --><a:b/><xacro:property name="pi" value="3.14"/>'),
    "bare ampersands": holding('<gazebo who="R&D &nbsp;">a && b</gazebo>'),
    "brackets in an attribute": holding('<gazebo when="a < b > c" note="<!--"/>'),
    "character data": holding("<gazebo><![CDATA[ <!-- </robot> ]]></gazebo>"),
    "forbidden text": holding("<gazebo>]]> &#27;</gazebo>"),
    "no space between attributes": PLANAR_ARM.replace('" upper', '"upper'),
    "a control character": holding("<gazebo>\x1b</gazebo>"),
    "zeros after the end": PLANAR_ARM + "\n\0\0\0",
    "an element after the end": PLANAR_ARM + "<gazebo/>",
    "a colour of three numbers": drawn(
        '<geometry><sphere radius="1"/></geometry><material name="a"><color rgba="1 0 0"/></material>'
    ),
    "a broken visual": drawn('<geometry><box size="1 1"/></geometry>'),
    "a fixed joint with a broken axis": PLANAR_ARM.replace(
        "</robot>", joint("f", "base", "a", "fixed", axis="0 0") + "</robot>"
    ),
    "400 levels": holding("<a>" * 400 + "</a>" * 400),
}


def written(tmp_path, content, name="arm.urdf"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_urdf_loads_whole(kind, tmp_path):
    model = Model.load(written(tmp_path, ODD[kind]))
    assert model.joint_names == ("shoulder", "elbow", "wrist") and model.limits.upper.tolist() == [2.5] * 3
    assert model.kinematics(model.neutral()).pose(model.site("tip")).position == pytest.approx([0.9, 0, 0])


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="urdfdom's tools are not installed")
@pytest.mark.parametrize("kind", ODD)
def test_urdfdom_finds_the_same_tree_in_an_odd_urdf_and_in_what_we_publish(kind, tmp_path):
    path = written(tmp_path, ODD[kind])
    published = written(tmp_path, Model.load(path).tree.description.portable_xml(), "published.urdf")
    given, ours = (subprocess.run(["check_urdf", each], capture_output=True) for each in (path, published))
    if given.returncode:
        pytest.skip("only urdfdom on the older TinyXML takes this one")
    assert ours.stdout == given.stdout and b"tip" in ours.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_names_are_read_in_the_declared_encoding(encoding, tmp_path):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + PLANAR_ARM.replace("shoulder", "épaule &amp; co")
    assert Model.load(written(tmp_path, text.encode(encoding))).joint_names[0] == "épaule & co"


def test_a_urdf_that_is_cut_short_anywhere_is_refused():
    whole = ODD["dashes in a comment"]
    for end in range(len(whole)):
        with pytest.raises(IkError, match=r"cut short|not a URDF"):
            load(whole[:end])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (holding("\n<!--\n\n-->\n</link>"), "mismatched tag on line 5"),
        (holding("<gazebo>"), "mismatched tag"),
        (holding("<!-- never closed"), "cut short"),
        (holding("</robot>"), "mismatched tag"),
        (holding("</robot>").removesuffix("</robot>"), "outside its <robot>"),
        (holding('</robot><robot name="rest">'), "outside its <robot>"),
        (PLANAR_ARM.replace('xyz="0.3 0 0"', 'xyz="0.3 0 0', 1), "not valid XML"),
        (holding('<xacro:include filename="legs.xacro"/>'), "legs.xacro"),
        (holding("<a>" * 2000 + "</a>" * 2000), "nested deeper than the limit"),
    ],
    ids=range(9),
)
def test_a_broken_urdf_never_loads_as_part_of_a_robot(text, cause, tmp_path):
    with pytest.raises(IkError, match=cause):
        Model.load(written(tmp_path, text))


def test_a_joint_that_mimics_a_fixed_one_stays_at_its_offset():
    finger = joint("finger", "base", "b", extra='<mimic joint="motor" offset="0.2"/>')
    model = load(urdf(joint("motor", "base", "a", "fixed"), finger, joint("arm", "base", "c")))
    assert model.neutral().positions[model.joint_index("finger")] == 0.2 and model.step_size == 1


@pytest.mark.parametrize(
    ("name", "cause"), [("avatar", "hieght.*did you mean height"), ("arm.urdf", "hieght.*no xacro arguments")]
)
def test_a_xacro_argument_that_the_file_does_not_take_is_refused(name, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path, PLANAR_ARM).parent)
    with pytest.raises(IkError, match=cause):
        Model.load(name, Settings().updated({"model.xacro.hieght": 1.6}).model)


def test_a_xacro_argument_counts_when_an_included_file_reads_it_undeclared(tmp_path):
    written(tmp_path, urdf(joint("hinge", "base", "arm", limits=(-1, "$(arg most)"))), "part.xacro")
    path = written(tmp_path, f'{XACRO} name="a"><xacro:include filename="part.xacro"/></robot>', "arm.xacro")
    assert Model.load(path, Settings().updated({"model.xacro.most": 0.7}).model).limits.upper[0] == 0.7


def test_a_setting_for_another_kind_of_model_file_is_refused(tmp_path):
    write_figure(tmp_path / "me.vrm", vrm=1)
    for name, setting in (("avatar", "height"), (tmp_path / "me.vrm", "xacro.height")):
        with pytest.raises(IkError, match="has no effect"):
            Model.load(name, Settings().updated({"model": {setting: 1.6}}).model)
    with pytest.raises(IkError, match="xacro has no effect"):
        load(PLANAR_ARM, xacro={"hands": "true"})
