"""An MJCF model as a URDF. MuJoCo's own compiler reads it, so includes, defaults and meshes mean what they do there."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ik_node.errors import ModelError, os_errors_as
from ik_node.extras import require_extra
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import from_rotation_vector
from ik_node.geometry.units import WHOLE_TURN
from ik_node.model.description import Description
from ik_node.model.mjcf_couplings import Couplings, joint_name
from ik_node.model.mjcf_links import add_link, pose_of
from ik_node.model.urdf_elements import add_joint, add_motion, attributes

# MuJoCo's numbers.
_FREE, _BALL, _SLIDE, _HINGE = range(4)
_JOINT_TRANSMISSIONS = (0, 1)
_UNLIMITED = (-1e3, 1e3)  # metres, as a URDF's prismatic joint must have a range
_log = logging.getLogger(__name__)


def is_mjcf(path: Path) -> bool:
    """Whether the file's first element is <mujoco>, whatever its name."""
    with os_errors_as(f"cannot read {path}", ModelError), path.open("rb") as file:
        first = re.search(rb"<(\w+)", re.sub(rb"<!--.*?-->", b"", file.read(65_536), flags=re.DOTALL))
    return bool(first and first[1] == b"mujoco")


def mjcf_files(path: Path) -> list[Path]:
    """The file itself, those that it includes or attaches, and their meshes and textures."""
    with _mujoco_reading(path) as mujoco:
        return _files(mujoco, path, mujoco.MjModel.from_xml_path(str(path.absolute())))


def _files(mujoco: Any, path: Path, physics: Any) -> list[Path]:
    listed = map(Path, mujoco.mju_getXMLDependencies(str(path.absolute())))
    # That list misplaces an asset that lies beside an included file. The compiled model has those by their full paths.
    assets = (Path(os.fsdecode(name)) for name in physics.paths.split(b"\0"))
    return sorted(file for file in {*listed, *assets} if file.is_absolute() and file.is_file())


@contextmanager
def _mujoco_reading(path: Path) -> Iterator[Any]:
    require_extra("simulation", "mujoco")
    import mujoco

    try:
        yield mujoco
    except (ValueError, mujoco.FatalError) as error:
        raise ModelError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}") from None


class Mjcf:
    """The robot in an MJCF file. Bodies and joints are known by MuJoCo's numbers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _mujoco_reading(path) as mujoco:
            self._physics = physics = mujoco.MjModel.from_xml_path(str(path.absolute()))
            self._files = _files(mujoco, path, physics)
            self._drawn = mujoco.MjData(physics)
            mujoco.mj_kinematics(physics, self._drawn)
        if not physics.njnt:
            raise ModelError(f"{path} has no joint")
        self._root = self._robot_root()
        self._joints = self._joints_below(self._root)
        self._carriers = self._six_carriers()
        self._couplings = Couplings(physics, self._joints)
        for loss in self._couplings.losses + self._unit_doubts():
            _log.warning("%s: %s", path.name, loss)
        self.is_free = bool(physics.jnt_type[self._joints[0]] == _FREE)
        self.can_come_loose = bool(self.is_free or self._carriers or not physics.body_jntnum[self._root])

    @property
    def carrier_names(self) -> list[str]:
        """The three slides and three hinges that stand in for a free joint, if it has them."""
        return [joint_name(self._physics, joint) for joint in self._carriers]

    def loose(self) -> Description:
        """Rooted at the robot's own base, without what holds that to the world. Only if it `can_come_loose`."""
        base = int(self._physics.jnt_bodyid[self._carriers[-1]]) if self._carriers else self._root
        robot, bodies = self._urdf(base)
        pose = pose_of(self._drawn.xpos[base], self._drawn.xquat[base])
        return Description(robot, self._path.parent, self._path, bodies, self._files, pose, self.is_free)

    def mounted(self) -> Description:
        """Rooted at a link `world`, unless the robot's base is fixed at the origin. Not if it `is_free`."""
        robot, bodies = self._urdf(self._root)
        body = self._physics.body(self._root)
        if body.jntnum[0] or body.pos.any() or body.quat[1:].any():
            robot.insert(0, Element("link", name=self._name(0)))
            self._add_joints(robot, self._root)
        return Description(robot, self._path.parent, self._path, bodies, self._files)

    def _name(self, body: int) -> str:
        return str(self._physics.body(body).name or f"body_{body}")

    def _joints_below(self, root: int) -> list[int]:
        return list(np.flatnonzero(self._physics.body_rootid[self._physics.jnt_bodyid] == root).tolist())

    def _motors(self, joint: int) -> list[Any]:
        drives = np.isin(self._physics.actuator_trntype, _JOINT_TRANSMISSIONS)
        return list(map(self._physics.actuator, np.flatnonzero(drives & (self._physics.actuator_trnid[:, 0] == joint))))

    def _robot_root(self) -> int:
        """Of the world's bodies, the one with the most actuated joints, or else the longest chain of joints."""
        physics = self._physics
        depths = physics.body_jntnum.copy()
        for body in range(1, physics.nbody):
            depths[body] += depths[physics.body_parentid[body]]

        def rank(root: int) -> tuple[int, int, int]:
            joints = [joint for joint in self._joints_below(root) if physics.jnt_type[joint] != _FREE]
            actuated = sum(bool(self._motors(joint)) for joint in joints)
            return actuated, depths[physics.body_rootid == root].max(), len(joints)

        roots = np.unique(physics.body_rootid[physics.jnt_bodyid]).tolist()
        robot, *others = sorted(roots, key=rank, reverse=True)
        if jointed := [repr(self._name(root)) for root in others if rank(root)[2]]:
            text = "%s: %r is taken as the robot, and the joints of %s are left out"
            _log.warning(text, self._path.name, self._name(robot), ", ".join(jointed))
        return int(robot)

    def _unit_doubts(self) -> list[str]:
        """dm_control's files in radians leave it to their Python library to say so."""
        hinges = [joint for joint in self._joints if self._physics.jnt_type[joint] == _HINGE]
        if 0 < np.degrees(np.abs(self._physics.jnt_range[hinges]).max(initial=0)) <= WHOLE_TURN:
            return ['no hinge can turn 7 degrees. If its ranges are in radians, add <compiler angle="radian"/>']
        return []

    def _six_carriers(self) -> list[int]:
        """The first six joints, if they carry all the others and can move them in every way."""
        physics, six = self._physics, self._joints[:6]
        slides, hinges = ([joint for joint in six if physics.jnt_type[joint] == kind] for kind in (_SLIDE, _HINGE))
        if any(len(three) != 3 or np.linalg.matrix_rank(self._drawn.xaxis[three]) < 3 for three in (slides, hinges)):
            return []
        above, base = physics.body_parentid, physics.jnt_bodyid[six[-1]]
        is_in_series = all(np.count_nonzero(above == body) == 1 for body in range(self._root, base))
        return six if is_in_series and base not in physics.jnt_bodyid[self._joints[6:]] else []

    def _urdf(self, base: int) -> tuple[Element, list[str]]:
        """From this body down; and the names of those bodies."""
        physics = self._physics
        robot = Element("robot", name=physics.names[: physics.names.index(0)].decode())
        bodies = [body for body in range(base, physics.nbody) if physics.body_rootid[body] == self._root]
        for body in bodies:
            add_link(robot, physics, body, self._name(body))
            if body != base:
                self._add_joints(robot, body)
        return robot, list(map(self._name, bodies))

    def _add_joints(self, robot: Element, body: int) -> None:
        """A URDF's link has one joint, at its origin. So empty links go between a body's joints, and after the last."""
        physics, link = self._physics, self._name(body)
        joints = [physics.joint(joint) for joint in np.flatnonzero(physics.jnt_bodyid == body)]
        parent = self._name(physics.body_parentid[body])
        offset = pose_of(physics.body_pos[body], physics.body_quat[body])
        for joint in joints:
            name, anchor = joint_name(physics, joint.id), Pose(np.array(joint.pos))
            if joint.type[0] == _BALL:
                raise ModelError(
                    f"joint {name!r} is a ball joint, which is not supported: give three hinges in its place"
                )
            child = link if joint.id == joints[-1].id and not joint.pos.any() else f"{name}_frame"
            if child != link:
                SubElement(robot, "link", name=child)
            bounds = self._couplings.ranges.get(joint.id)
            at_zero = -joint.qpos0[0] * joint.axis  # the body is drawn at the joint's `ref`
            if joint.type[0] == _SLIDE:
                kind, zero = "prismatic", Pose(at_zero)
            else:
                kind, zero = "revolute" if bounds else "continuous", Pose(rotation=from_rotation_vector(at_zero))
            self._set_motion(add_joint(robot, name, kind, parent, child, offset @ anchor @ zero), joint)
            parent, offset = child, anchor.inverse()
        if parent != link:
            add_joint(robot, f"{link}_weld", "fixed", parent, link, offset)

    def _set_motion(self, element: Element, joint: Any) -> None:
        """Its axis, its limits and any joint that it follows. An MJCF states no top speed."""
        efforts = self._physics.jnt_actfrcrange[joint.id, 1], *map(_effort, self._motors(joint.id))
        ends = self._couplings.ranges.get(joint.id, _UNLIMITED)
        add_motion(element, joint.axis, ends, speed=0, effort=min(filter(None, efforts), default=0))
        if mimic := self._couplings.mimics.get(joint.id):
            line = attributes(("multiplier", "offset"), (mimic.multiplier, mimic.offset))
            SubElement(element, "mimic", line, joint=mimic.leader)


def _effort(motor: Any) -> float:
    """The most Nm or N that an actuator puts on its joint. Zero if it has no limit."""
    is_torque = not motor.biasprm.any()
    forces = motor.forcerange[1], motor.ctrlrange[1] * motor.gainprm[0] * is_torque
    return float(min((abs(motor.gear[0] * force) for force in forces if force), default=0))
