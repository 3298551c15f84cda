"""The model that everything else works on."""

import logging
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pinocchio as pin

from ik_node.errors import ModelError, SettingsError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array
from ik_node.model import source
from ik_node.model.anatomy import Anatomy, AnatomySettings
from ik_node.model.anatomy_finder import find_anatomy
from ik_node.model.avatar.character import Character
from ik_node.model.avatar.skin import Skin
from ik_node.model.avatar.urdf import describe
from ik_node.model.description import Description
from ik_node.model.gltf.gltf import SUFFIXES, refuse_vrm_animation
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.large_kinematics import new_kinematics
from ik_node.model.legs import has_many_legs
from ik_node.model.limits import CAREFUL_SPEED, JointSettings, Limits
from ik_node.model.mjcf import Mjcf, is_mjcf
from ik_node.model.tree import Site, Tree
from ik_node.schema import changes, setting, updated, validate

_MJCF_SPEED = 20.0  # rad/s, which is about what today's humanoids state. An MJCF has no place for a top speed.
WHEEL_WORDS = re.compile("wheel|cast[eo]r", re.IGNORECASE)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelSettings:
    """The `model.*` settings, which shape a model as it is loaded."""

    base: str = setting(
        "auto",
        "Whether the root link moves. `auto` frees it for a model with legs or a floating root joint, and for a "
        "recording with a target for the root.",
        choices=("auto", "floating", "fixed"),
    )
    xacro: dict[str, str] = setting({}, "Arguments for a xacro file, such as the bundled avatar's `height`.")
    height: float | None = setting(None, "Scale a glTF or VRM character to this many metres.", within=(0.05, 20))
    speed: float | None = setting(
        None,
        "Top rad/s of a turning joint whose file states none. The default is a careful 3; or 20 for an MJCF that "
        "is only solved or simulated.",
        within=(0.01, 40),
    )
    joints: dict[str, JointSettings] = setting({}, "")
    anatomy: AnatomySettings = field(default_factory=AnatomySettings)


def _validated(settings: ModelSettings | None) -> ModelSettings:
    validate(settings := settings or ModelSettings(), "model.")
    return settings


def _refuse_unused(settings: ModelSettings | None, kind: str, *names: str) -> None:
    for name in names:
        if settings and getattr(settings, name):
            hint = ": the bundled avatar takes model.xacro.height" if name == "height" else ""
            raise SettingsError(f"setting model.{name} has no effect on {kind}{hint}")


def _has_legs(tree: Tree, anatomy: Anatomy | None) -> bool:
    return bool(anatomy.legs) if anatomy else has_many_legs(tree)


def _described(mjcf: Mjcf, settings: ModelSettings) -> Description:
    """A robot with legs floats, as a URDF's does, even if its file leaves the root without a joint or gives it six."""
    if mjcf.is_free:
        return mjcf.loose()
    if mjcf.can_come_loose and settings.base != "fixed":
        tree = Tree(mjcf.loose())
        if settings.base == "floating" or _has_legs(tree, find_anatomy(tree, settings.anatomy)):
            if names := ", ".join(mjcf.carrier_names):
                _log.warning(
                    "%s are taken as a floating base: outputs give the pose of %s instead", names, tree.base_link
                )
            return tree.description
    return mjcf.mounted()


class Model:
    """A robot or an avatar: its kinematics, limits and anatomy. It holds no state."""

    def __init__(
        self, description: Description, settings: ModelSettings | None = None, character: Character | None = None
    ) -> None:
        self.settings = settings = _validated(settings)
        self.name = description.name
        self.tree = Tree(description)
        self.skin = Skin(character, self.tree) if character else None
        self.joint_names = tuple(joint.name for joint in self.tree.joints)
        self.assumed_speed = _MJCF_SPEED if description.mjcf and settings.speed is None else None
        self.anatomy = find_anatomy(self.tree, settings.anatomy)
        self.limits = Limits(
            self.tree.joints, self._spares_locked() | settings.joints, settings.speed or self.assumed_speed
        )
        for doubt in self.anatomy.doubts if self.anatomy else ():
            _log.warning("%s", doubt)
        self.is_mounted = description.root == "world" and not self.tree.declares_floating_base
        has_legs = bool(self.anatomy or not character) and _has_legs(self.tree, self.anatomy)
        is_free = self.tree.declares_floating_base or (has_legs and not self.is_mounted)
        if description.is_free and not is_free and settings.base == "auto":
            is_free = not (self.anatomy and any(map(WHEEL_WORDS.search, description.links)))
            if not is_free:  # it would follow an operator by tipping its wheels off the floor
                _log.warning("%s has wheels, so its free base is held still; model.base: floating frees it", self.name)
        self.floating = is_free if settings.base == "auto" else settings.base == "floating"
        if not self.floating:
            self._require_z_up("have a fixed base")

        # A step has one entry for each thing that can move: six for a floating base, then the free joints.
        self.base_size = 6 if self.floating else 0
        self.step_size = self.base_size + len(self.limits.free)
        if self.step_size == 0:
            raise ModelError(f"nothing in {self.name!r} can move: it has a fixed base and no free joint")
        expansion = np.zeros((6 + len(self.joint_names), self.step_size))
        expansion[:6, : self.base_size] = np.eye(6)[:, : self.base_size]
        expansion[6:, self.base_size :] = self.limits.coupling
        self._expansion = None if self.step_size == len(expansion) else expansion

    @staticmethod
    def load(robot: str | Path, settings: ModelSettings | None = None) -> "Model":
        """From a URDF, xacro, MJCF, glTF or VRM file, or the name of a bundled model: `avatar` or `robot`."""
        settings = _validated(settings)
        path = source.locate(robot)
        refuse_vrm_animation(path, ModelError)
        if path.suffix.lower() in SUFFIXES:
            _refuse_unused(settings, "a glTF or VRM character", "xacro")
            character = Character(path, settings.height)
            return Model(Description(describe(character), path.parent, files=character.gltf.files), settings, character)
        if is_mjcf(path):
            _refuse_unused(settings, "an MJCF file", "xacro", "height")
            return Model(_described(Mjcf(path), settings), settings)
        _refuse_unused(settings, "a URDF or xacro file", "height")
        return Model(Description.read(path, settings.xacro), settings)

    @staticmethod
    def from_xml(urdf: str, settings: ModelSettings | None = None) -> "Model":
        """From URDF text, without xacro. Relative mesh paths start in the working directory."""
        _refuse_unused(settings, "a URDF that is given as text", "height", "xacro")
        return Model(Description(source.parse(urdf, "the robot description"), Path.cwd()), settings)

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that it was read from: its own, those that it includes, and its meshes."""
        return self.tree.description.files

    def with_base(self, base: str) -> "Model":
        """The same model with a `floating` or a `fixed` base."""
        return self if self.floating == (base == "floating") else self.remade(replace(self.settings, base=base))

    def remade(self, settings: ModelSettings) -> "Model":
        """From the same description, with other settings."""
        return Model(self.tree.description, settings, self.skin.character if self.skin else None)

    def under(self, settings: ModelSettings) -> "Model":
        """The same model, with any of these settings that it was loaded without. A lock or a range must not be lost."""
        own = changes(self.settings)
        lacking = {name: value for name, value in changes(settings).items() if own.get(name) != value}
        base = lacking.pop("base", "")
        for name in (name for name in lacking if name.startswith(("xacro.", "height"))):
            raise SettingsError(f"setting model.{name} applies as a model is read: give settings.model to Model.load")
        model = self.remade(updated(self.settings, lacking)) if lacking else self
        return model.with_base(base) if base else model

    def for_motors(self, speed: float | None = None) -> "Model":
        """The same model, but with `speed` in rad/s, or else a careful one, in place of an `assumed_speed`."""
        self._require_z_up("be commanded or simulated")
        if self.assumed_speed is None:
            return self
        return self.remade(replace(self.settings, speed=speed or CAREFUL_SPEED["revolute"]))

    def _spares_locked(self) -> dict[str, JointSettings]:
        """An elbow or a knee bends about one axis, as a person's does. Any setting for a spare joint frees it."""
        spares = [self.tree.joints[index] for index in self.anatomy.spare_joints] if self.anatomy else []
        return {
            each.name: JointSettings(lock=0.0) for each in spares if each.lower <= 0 <= each.upper and not each.mimic
        }

    def _require_z_up(self, purpose: str) -> None:
        if self.anatomy and not np.allclose(self.anatomy.facing[:, 2], UP):
            raise ModelError(
                f"{self.name} cannot {purpose}, as its root link {self.tree.base_link!r} does not have z up"
            )

    def site(self, link: str) -> Site:
        """A link's own frame."""
        return self.tree.site(link)

    def joint_index(self, name: str) -> int:
        """A joint's place in `joint_names`. Raises a ModelError that lists the nearest names."""
        if name not in self.joint_names:
            raise ModelError(unknown("joint", name, self.joint_names))
        return self.joint_names.index(name)

    def neutral(self) -> Configuration:
        """Every joint as near to zero as its range allows. The base is at the origin, or where an MJCF has a free one.

        A humanoid's is always at the origin, as the operator places it.
        """
        base = self.tree.description.root_pose if self.floating and not self.anatomy else Pose()
        return Configuration.of(base, self.limits.clipped(np.zeros(len(self.joint_names))))

    def kinematics(self, configuration: Configuration) -> Kinematics:
        """New forward kinematics of this model, at that configuration."""
        return new_kinematics(self.tree, configuration)

    def advanced(self, configuration: Configuration, step: Array) -> Configuration:
        """The configuration integrated by a step, which has the base's twist if it floats, and then the free joints."""
        return Configuration(pin.integrate(self.tree.pinocchio, configuration.q, self.expanded(step)))

    def expanded(self, step: Array) -> Array:
        """A step as the base's twist in its own frame, followed by every joint's change."""
        return step if self._expansion is None else np.asarray(self._expansion.dot(step))

    def reduced(self, jacobian: Array) -> Array:
        """A Jacobian with one column for each entry of a step."""
        return jacobian if self._expansion is None else np.asarray(jacobian.dot(self._expansion))
