"""A simulated robot. Like a real one, it takes joint positions. `Sensors` tells what it would sense."""

from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

from ik_node.config.settings import SimulationSettings
from ik_node.errors import ModelError, SettingsError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY
from ik_node.motion.rest import rest_configuration
from ik_node.motion.standing import midway
from ik_node.result import Result
from ik_node.robots.mujoco.mjcf import to_mjcf
from ik_node.robots.mujoco.objects import Objects
from ik_node.robots.mujoco.room import room_for
from ik_node.robots.mujoco.table import table_for

_W_FIRST, _W_LAST = [0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]
_CROUCH = 0.1  # leg lengths that the chest is below its height at rest. Soft knees take less.
_FILTERS = mujoco.mjtDyn.mjDYN_FILTER.value, mujoco.mjtDyn.mjDYN_FILTEREXACT.value


class SimulatedRobot:
    """A robot in MuJoCo. `simulation.mjcf` has the URDF's joint names and position servos; or one is made."""

    def __init__(self, model: Model, settings: SimulationSettings | None = None) -> None:
        settings = settings or SimulationSettings()
        if (scene := settings.mjcf) and (settings.table or settings.room):
            raise SettingsError(
                "simulation.table and .room are for a model that is made from the URDF, not for an MJCF"
            )
        self.table = table = room_for(model) if settings.room else table_for(model) if settings.table else None
        try:
            if scene:
                physics = mujoco.MjModel.from_xml_path(scene)
            elif table or (physics := _own_scene(model)) is None:
                physics = mujoco.MjModel.from_xml_string(to_mjcf(model, table, bool(settings.camera)))
        except ValueError as error:
            raise ModelError(f"MuJoCo cannot load {scene or model.name}: {' '.join(str(error).split())}") from None
        self.model, self.physics, self._data = model, physics, mujoco.MjData(physics)
        joints = {physics.joint(index).name: physics.joint(index) for index in range(physics.njnt)}
        self.joint_names = [name for name in model.joint_names if name in joints]
        self._indices = [model.joint_index(name) for name in self.joint_names]
        self._positions = [joints[name].qposadr[0] for name in self.joint_names]
        self._velocities = [joints[name].dofadr[0] for name in self.joint_names]
        self._servos = {name: servo for name, servo in _position_servos(physics).items() if name in self.joint_names}
        self._gears = physics.actuator_gear[:, 0]  # an actuator's length for each radian or metre of its joint
        if not self._servos:
            raise ModelError(f"{scene} has no position actuator on a joint that is named as in the URDF")
        root = physics.body(physics.body_rootid[joints[self.joint_names[0]].bodyid[0]])
        self._base, self._neutral = self._base_joint(root), model.neutral().positions
        self.objects = Objects(physics, self._data, root.id)

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return float(self._data.time)

    @property
    def stiffness(self) -> dict[str, float]:
        """Each position servo's gain in Nm/rad or N/m, by joint name."""
        gains = self.physics.actuator_gainprm[:, 0] * self._gears**2
        return {name: float(gains[servo]) for name, servo in self._servos.items()}

    @property
    def damping(self) -> dict[str, float]:
        """Each position servo's velocity gain and its joint's own damping, in Nm s/rad or N s/m, by joint name."""
        physics = self.physics
        gains = {
            name: -physics.actuator_biasprm[servo, 2] * self._gears[servo] ** 2 for name, servo in self._servos.items()
        }
        return {name: float(gain + physics.dof_damping[physics.joint(name).dofadr[0]]) for name, gain in gains.items()}

    def tune(self, gains: Mapping[str, tuple[float, float]]) -> None:
        """Gives these joints' servos a stiffness and a damping. Their targets may then lie beyond their ranges."""
        physics = self.physics
        for name, (stiffness, damping) in gains.items():
            if (servo := self._servos.get(name)) is None:
                raise ModelError(f"the MuJoCo model has no position actuator on {name}")
            scale = self._gears[servo] ** -2
            physics.actuator_gainprm[servo, 0] = stiffness * scale
            physics.actuator_biasprm[servo, 1:3] = -stiffness * scale, -damping * scale
            physics.actuator_ctrllimited[servo] = False

    def place(self, configuration: Configuration) -> None:
        """Set it down at rest, with its servos holding this pose."""
        self._data.qpos[self._positions], self._data.qvel[:] = configuration.positions[self._indices], 0
        if self._base is not None:
            self._data.qpos[self._base.qposadr[0] :][:7] = configuration.q[_W_FIRST]
        self.command(self.model.joint_names, configuration.positions.tolist())
        for servo in self._servos.values():  # one that filters its target would start from zero
            if self.physics.actuator_dyntype[servo] in _FILTERS:
                self._data.act[self.physics.actuator_actadr[servo]] = self._data.ctrl[servo]
        mujoco.mj_forward(self.physics, self._data)

    def stand(self, reference: Result) -> None:
        """Set it down in the `reference`'s pose, or on that spot at rest if the pose may be a crouch or a reach.

        It would fall from one that it never went into.
        """
        model, anatomy, start = self.model, self.model.anatomy, reference.configuration
        if anatomy and model.floating and len(reference.planted) == 2 and not reference.has_foot_target:
            rest = model.kinematics(rest_configuration(model))
            drop = (rest.pose(anatomy.chest).position - reference.solution.kinematics.pose(anatomy.chest).position)[2]
            if reference.targeted or not reference.operator or drop > _CROUCH * anatomy.legs[0].length:
                here, there = (
                    midway([rest.pose(leg.end) for leg in anatomy.legs]),
                    midway([*reference.planted.values()]),
                )
                start = Configuration.of(there @ here.inverse() @ rest.configuration.base, rest.configuration.positions)
        self.place(start)

    def command(self, names: Sequence[str], positions: list[float]) -> None:
        """Sets the servos' targets, in radians or metres. Unknown joints and values that are not finite are ignored."""
        for name, position in zip(names, positions, strict=False):
            if name in self._servos and np.isfinite(position):
                servo = self._servos[name]
                if self.physics.actuator_dyntype[servo] == mujoco.mjtDyn.mjDYN_INTEGRATOR:  # an intvelocity
                    self._data.act[self.physics.actuator_actadr[servo]] = position * self._gears[servo]
                else:
                    self._data.ctrl[servo] = position * self._gears[servo]

    def push(self, joint: str, force: Vector) -> None:
        """From now on, this force in newtons acts on the centre of mass of the body that the joint moves."""
        self._data.xfrc_applied[self.physics.joint(joint).bodyid[0], :3] = force

    def run_until(self, time: float) -> None:
        """Steps the physics to this simulated second. Raises a ModelError if it becomes unstable."""
        while self._data.time < time - self.physics.opt.timestep / 2:
            before = self._data.time
            mujoco.mj_step(self.physics, self._data)
            if self._data.time <= before:  # MuJoCo has started over
                raise ModelError("the simulation is unstable: check the model's masses and gains")

    def joints(self) -> tuple[Array, Array]:
        """The true position and speed of every joint of the model. One that is not simulated stays at zero."""
        positions, velocities = self._neutral.copy(), 0 * self._neutral
        positions[self._indices] = self._data.qpos[self._positions]
        velocities[self._indices] = self._data.qvel[self._velocities]
        return positions, velocities

    def coordinates(self) -> Array:
        """A copy of MuJoCo's positions, for the whole scene."""
        return np.array(self._data.qpos)

    def true_twist(self) -> Array:
        """The base's linear velocity in the world, and its angular velocity in its own frame."""
        return np.zeros(6) if self._base is None else np.array(self._data.qvel[self._base.dofadr[0] :][:6])

    @property
    def gravity(self) -> Vector:
        """The scene's, in m/s2."""
        return np.asarray(self.physics.opt.gravity)

    def true_base(self) -> Pose:
        """In the world, for display and for `Sensors`. No real robot knows it, so no controller may read it."""
        return Pose() if self._base is None else Configuration(self._data.qpos[self._base.qposadr[0] :][_W_LAST]).base

    def _base_joint(self, root: Any) -> Any:
        physics = self.physics
        if not root.jntnum[0] or physics.jnt_type[root.jntadr[0]] != mujoco.mjtJoint.mjJNT_FREE:
            return None
        tree = self.model.tree
        site = tree.site(root.name) if root.name in tree.links else None
        if site and (site.body != BASE_BODY or not site.placement.isIdentity()):
            raise ModelError(f"the MJCF's free body is {root.name!r}, but the URDF's root is {tree.base_link!r}")
        return physics.joint(root.jntadr[0])


def _own_scene(model: Model) -> Any:
    """The MJCF that the model came from, with a floor. None unless it has position servos and the same kind of base."""
    if (path := model.tree.description.mjcf) is None:
        return None
    physics = (spec := mujoco.MjSpec.from_file(str(path))).compile()
    is_free = (
        physics.jnt_type[physics.jnt_bodyid == physics.body(model.tree.bodies[0]).id]
        == mujoco.mjtJoint.mjJNT_FREE.value
    ).any()
    if not _position_servos(physics) or is_free != model.floating:
        return None
    if is_free and not (physics.geom_bodyid == 0).any():
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=0xFFFF, conaffinity=0xFFFF)
    return spec.compile()


def _position_servos(physics: Any) -> dict[str, int]:
    return {
        physics.joint(physics.actuator_trnid[servo, 0]).name: servo
        for servo in range(physics.nu)
        if physics.actuator_trntype[servo] == mujoco.mjtTrn.mjTRN_JOINT
        and physics.actuator_biasprm[servo, 1] == -physics.actuator_gainprm[servo, 0] != 0
    }
