"""Small URDFs for tests."""

from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node import Model, Settings

MASS = '<inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'


def joint(name, parent, child, kind="revolute", xyz="0 0 0", axis="0 0 1", limits=(-2.5, 2.5), speed=2, extra=""):
    """A joint and its child link."""
    return (
        f'<link name="{child}">{MASS}</link><joint name="{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="{limits[0]}" upper="{limits[1]}" velocity="{speed}" effort="10"/>{extra}</joint>'
    )


def urdf(*parts, root="base"):
    return f'<robot name="test"><link name="{root}"/>{"".join(parts)}</robot>'


# Three bones of 0.3 m in the x-y plane, stretched along x at zero.
PLANAR_ARM = urdf(
    joint("shoulder", "base", "upper"),
    joint("elbow", "upper", "lower", xyz="0.3 0 0"),
    joint("wrist", "lower", "hand", xyz="0.3 0 0"),
    joint("tip_mount", "hand", "tip", "fixed", xyz="0.3 0 0"),
)


def load(text, **settings):
    return Model.from_xml(text, Settings().updated({"model": settings}).model)


def disguised(model, seed, turn):
    """The same body with meaningless names, shuffled elements, and its root turned about z. Also the new names."""
    random, robot = np.random.default_rng(seed), ElementTree.fromstring(model.tree.description.portable_xml())
    names = {link: f"part{number}" for link, number in zip(model.tree.links, random.permutation(999), strict=False)}
    for index, element in enumerate(robot.findall("joint")):
        element.set("name", f"axis{index}")
        for end in (element.find("parent"), element.find("child")):
            end.set("link", names[end.get("link")])
    for element in robot.findall("link"):
        element.set("name", names[element.get("name")])
    robot[:] = [robot[index] for index in random.permutation(len(robot))]
    mount = (
        f'<link name="root"/><joint name="mount" type="fixed"><parent link="root"/>'
        f'<child link="{names[model.tree.base_link]}"/><origin rpy="0 0 {turn}"/></joint></robot>'
    )
    return ElementTree.tostring(robot, encoding="unicode").replace("</robot>", mount), names


def without(model, *links):
    """The URDF with these links, and all below them, cut off."""
    robot, gone = ElementTree.fromstring(model.tree.description.portable_xml()), set(links)
    for each in model.tree.description.joints:
        if each.parent in gone:
            gone.add(each.child)
    robot[:] = [e for e in robot if (e.find("child").get("link") if e.tag == "joint" else e.get("name")) not in gone]
    return ElementTree.tostring(robot, encoding="unicode")


def turn(x=0.0, y=0.0, z=0.0):
    return Rotation.from_rotvec([x, y, z]).as_matrix()


def wheeled(rooted_at_torso=False, track=0.3):
    """The bundled robot's upper body on a column of three pitch joints and four wheels, `2 * track` metres apart."""
    robot = Model.load("robot")
    hips = [robot.tree.joints[leg.joints[0]].child for leg in robot.anatomy.legs]
    links = [robot.tree.base_link, "thigh", "shank", "chassis"][:: 1 if rooted_at_torso else -1]
    step = f"0 0 {-0.25 if rooted_at_torso else 0.25}"
    parts = [joint(f"column{i}", *links[i : i + 2], xyz=step, axis="0 1 0", limits=(-1.5, 1.5)) for i in range(3)]
    if not rooted_at_torso:
        parts[-1] = '<link name="chassis"/>' + parts[-1].partition("</link>")[2]
    for index, (x, y) in enumerate(track * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])):
        parts.append(joint(f"drive{index}", "chassis", f"tyre{index}", "continuous", f"{x} {y} 0", "0 1 0"))
    box = '<link name="thigh"><collision><geometry><box size="0.25 0.4 0.2"/></geometry></collision>'
    return without(robot, *hips).replace("</robot>", "".join(parts).replace('<link name="thigh">', box) + "</robot>")
