"""What a learned controller is told besides the joints, and the stand that it is given in place of a frozen stride."""

import numpy as np

from ik_node.command.reference import Reference
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import Array, clamp_length, to_roll_pitch_yaw
from ik_node.geometry.smoothing import clip, finite
from ik_node.model.commanded import balancing_joints
from ik_node.model.envelope import Envelope
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.motion.standing import standing_in_place

# Of the base link, in m/s, metres, radians and rad/s. The three velocities are along its own axes.
PELVIS = tuple(f"pelvis.{part}" for part in ("forward", "leftward", "height", "roll", "pitch", "turning"))
VELOCITIES = [0, 1, 5]  # among those
NECK = ("neck.yaw", "neck.pitch")  # radians to the left and down, for a camera's neck that the URDF does not have

_PELVIS_RATES = np.array([20.0, 20.0, 1.5, 4.0, 4.0, 40.0])  # a second: above any stride's, so only glitches are cut
_NECK_RANGE = np.array([1.0, 0.8])  # radians either way
_NECK_PACE = 3.0, 30.0  # rad/s and rad/s2
_NECK_SMOOTHING = 0.05  # seconds
_STOP_TIME, _EASING_SPEED = 0.5, 1.2  # seconds at least; and rad/s, on average, of the joint with furthest to go


class Easing:
    """An offset that fades smoothly, so that a change from one motion to another is no jump."""

    def __init__(self, offset: Array, velocities: list[int]) -> None:
        """The entries that are `velocities` do not wait for the others."""
        self._offset = offset
        self._durations = np.full(len(offset), _STOP_TIME)
        is_place = ~np.isin(range(len(offset)), velocities)
        self._durations[is_place] = max(_STOP_TIME, np.abs(offset[is_place]).max() / _EASING_SPEED)
        self._elapsed = 0.0

    @property
    def is_over(self) -> bool:
        """Whether nothing is left."""
        return bool(self._elapsed >= self._durations.max())

    def after(self, dt: float) -> Array:
        """What is left `dt` seconds later."""
        self._elapsed += dt
        left = np.maximum(1 - self._elapsed / self._durations, 0)
        return np.asarray(self._offset * left * left * (3 - 2 * left))


class Imitation:
    """Passes on the reference's pelvis and gaze. Without one, it needs no solver to bring legs and waist to a stand."""

    def __init__(self, model: Model, envelope: Envelope, joints: list[int]) -> None:
        """`joints` are those that are commanded."""
        assert model.anatomy
        rest = rest_configuration(model)
        self._model = model
        self._envelope = envelope
        self.is_leg = np.isin(joints, balancing_joints(model))
        self._is_stood = self.is_leg | np.isin(joints, model.anatomy.spine_joints)
        height = float(rest.base.position[2])
        self._pelvis = np.array([0, 0, height, 0, 0, 0])
        self._stand = np.concatenate((self._pelvis, rest.positions[joints][self._is_stood]))
        speed, turning = envelope.speed, envelope.turning
        self._lowest = np.array(
            [-speed, -speed, min(envelope.lowest, height), -envelope.tilt, -envelope.tilt, -turning]
        )
        self._highest = np.array([speed, speed, max(envelope.highest, height), envelope.tilt, envelope.lean, turning])
        self._neck = RateLimiter(*_NECK_PACE, np.zeros(len(NECK)))
        self._easing: Easing | None = None
        self._eased = self._stand

    @property
    def channels(self) -> dict[str, float]:
        """The pelvis and the neck, by name."""
        return dict(zip(PELVIS + NECK, [*self._pelvis.tolist(), *self._neck.positions.tolist()], strict=True))

    def start_at(self, positions: Array) -> None:
        """Goes on from where the pelvis is when it stands with all of the model's joints there, at rest."""
        model = self._model
        positions = model.limits.clipped(finite(positions))
        base = standing_in_place(model, model.kinematics(rest_configuration(model)), positions).base
        pelvis = np.array([0, 0, base.position[2], *to_roll_pitch_yaw(base.rotation)[:2], 0])
        self._pelvis = clip(pelvis, self._lowest, self._highest)
        self._easing = None

    def follow(self, reference: Reference, blend_left: float, dt: float) -> None:
        """The neck approaches slowly for the seconds that are left of the blend."""
        base, twist = reference.configuration.base, finite(reference.velocity)
        roll, pitch, _ = to_roll_pitch_yaw(base.rotation)
        wanted = np.array([*clamp_length(twist[:2], self._envelope.speed), base.position[2], roll, pitch, twist[5]])
        change = clip(wanted, self._lowest, self._highest) - self._pelvis
        # In a straight line, so that the speed stays inside its circle.
        self._pelvis = self._pelvis + change / max(np.abs(change / (_PELVIS_RATES * dt)).max(), 1)
        gaze = clip(np.array(reference.gaze), -_NECK_RANGE, _NECK_RANGE)
        self._neck.follow(gaze, dt, catch_up=max(_NECK_SMOOTHING, blend_left))
        self._easing = None

    def stand(self, positions: Array, dt: float) -> None:
        """In place of `follow`. `positions` are the commanded joints', from which it starts."""
        if self._easing is None:
            self._easing = Easing(np.concatenate((self._pelvis, positions[self._is_stood])) - self._stand, VELOCITIES)
        self._eased = self._stand + self._easing.after(dt)
        self._pelvis = self._eased[: len(PELVIS)]
        self._neck.follow(self._neck.positions, dt)

    def goal(self, positions: Array, velocities: Array) -> tuple[Array, Array]:
        """These of the commanded joints, but with legs and waist on their way, while it comes to a stand."""
        if self._easing is None:
            return positions, velocities
        positions = positions.copy()
        positions[self._is_stood] = self._eased[len(PELVIS) :]
        return positions, velocities * ~self._is_stood
