"""The motions that a learned controller may be asked for. It falls when its reference goes where it was not trained."""

import math
from dataclasses import dataclass, replace

from ik_node.errors import SettingsError
from ik_node.geometry.rotations import unit
from ik_node.geometry.units import GRAVITY
from ik_node.model.limits import JointSettings
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.schema import setting

_FROUDE = 0.22  # v^2 / (g leg) of a person's comfortable walk. Near 0.5 they break into a run.
_WAIST_SPEED, _ARM_SPEED = 3.0, 7.0  # rad/s. Quicker ones throw a robot off its feet.
_ALONG = 0.7  # the cosine between a joint's axis and a bone, above which it twists that, and below which it bends it


@dataclass(frozen=True)
class EnvelopeSettings:
    """The `envelope.*` settings, which bound the pelvis under the policy profile."""

    speed: float | None = setting(
        None, "Top speed over the floor in m/s. The default is a walk for legs of that length.", within=(0.05, 3)
    )
    turning: float = setting(2.0, "Top rate of turn in rad/s.", within=(0.1, 6))
    crouch: float = setting(0.45, "How far the hips may sink, as a share of their standing height.", within=(0.05, 0.7))
    lean: float = setting(1.0, "Radians that the pelvis may pitch forward.", within=(0.05, 1.4))
    tilt: float = setting(0.2, "Radians that the pelvis may roll, or pitch backward.", within=(0.05, 0.8))
    shoulder: float = setting(1.2, "Radians that an upper arm may twist about itself.", within=(0.05, 3.2))
    wrist: float = setting(0.8, "Radians that a wrist may bend. Its roll is free.", within=(0.05, 3.2))


@dataclass(frozen=True)
class Envelope:
    """The settings for one model, in metres, radians and seconds."""

    speed: float
    turning: float
    lowest: float  # the hips' height
    highest: float
    lean: float
    tilt: float

    @staticmethod
    def of(model: Model, settings: EnvelopeSettings) -> "Envelope":
        """For a humanoid with legs."""
        shape = measure(model)
        speed = settings.speed or math.sqrt(_FROUDE * GRAVITY * shape.leg)
        lowest = (1 - settings.crouch) * shape.hip_height
        return Envelope(speed, settings.turning, lowest, shape.hip_height, settings.lean, settings.tilt)

    def shrunk(self, share: float) -> "Envelope":
        """With that share of its crouch and its angles."""
        lowest = self.highest - share * (self.highest - self.lowest)
        return replace(self, lowest=lowest, lean=share * self.lean, tilt=share * self.tilt)


def with_human_joints(model: Model, settings: EnvelopeSettings) -> Model:
    """The same model, with its arms' ranges and its upper body's speeds lowered to those of a person at work."""
    anatomy, limits, joints = model.anatomy, model.limits, dict(model.settings.joints)
    if not (anatomy and anatomy.legs and model.tree.mass):
        raise SettingsError(f"the policy profile needs a humanoid with two legs and masses, which {model.name} is not")
    speeds = dict.fromkeys(anatomy.spine_joints, _WAIST_SPEED)
    speeds |= {joint: _ARM_SPEED for arm in anatomy.arms for joint in arm.joints}
    reaches, neutral = dict[int, float](), model.kinematics(model.neutral())
    for arm in anatomy.arms:
        shoulder, elbow, wrist = (neutral.pose(site).position for site in (arm.root, arm.middle, arm.end))
        axes = neutral.jacobian(arm.end)[3:, 6:].T
        above_elbow = arm.joints[: arm.joints.index(arm.hinge)]
        twists = [joint for joint in above_elbow[-1:] if abs(axes[joint].dot(unit(elbow - shoulder))) > _ALONG]
        bends = [joint for joint in arm.end_joints if abs(axes[joint].dot(unit(wrist - elbow))) < _ALONG]
        reaches |= dict.fromkeys(twists, settings.shoulder) | dict.fromkeys(bends, settings.wrist)
    for joint in set(speeds).intersection(limits.free.tolist()):
        chosen = joints.get(name := model.joint_names[joint], JointSettings())
        joints[name] = replace(chosen, speed=min(float(limits.speed[joint]), speeds[joint]))
        if (reach := reaches.get(joint)) and limits.lower[joint] < 0 < limits.upper[joint]:
            lower, upper = max(float(limits.lower[joint]), -reach), min(float(limits.upper[joint]), reach)
            joints[name] = replace(joints[name], lower=lower, upper=upper)
    return model if joints == model.settings.joints else model.remade(replace(model.settings, joints=joints))
