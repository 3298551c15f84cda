"""Joint positions alone as a capture, in the layouts that OmniRetarget takes."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ik_node.errors import IkError, InputError
from ik_node.formats.read.arrays import LONE, Arrays, finite_rows
from ik_node.formats.read.capture_file import CaptureFile
from ik_node.formats.read.recording import InputSettings
from ik_node.formats.read.smpl_parameters import RATE_KEYS
from ik_node.formats.read.stick_figure import BODY, FINGER_JOINTS, Build, StickFigure, names_and_parents
from ik_node.formats.read.tensor_file import read_tensor
from ik_node.formats.read.up_axis import UP_AXES, UpFinder
from ik_node.geometry.rotations import Array
from ik_node.model.bone_axes import Poses
from ik_node.model.skeleton import Skeleton

TENSORS = (".pt", ".pth")
_KEY = "global_joint_positions"
_INTERMIMIC_WIDTHS, _INTERMIMIC_JOINTS = (331, 591), slice(162, 318)  # without and with the bodies' rotations
_MISFIT = 0.25  # of its length, by which a limb's bone may differ from frame to frame and from side to side
_SURVEYED = 100  # frames


class JointOrder(NamedTuple):
    """Which of a file's joints is each of a stick figure's."""

    name: str
    joints: int
    rate: float  # Hz, as OmniRetarget takes it; its files state none
    build: Build
    trunk: tuple[int, ...]  # pelvis, the first joint of the spine, chest, neck, head
    sides: tuple[tuple[int, ...], ...]  # collar, shoulder, elbow, wrist, hip, knee, ankle, toe
    knuckles: tuple[tuple[int, ...], ...] = ((), ())  # the first of each finger's three joints, from the thumb

    def columns(self, is_mirrored: bool = False) -> list[int]:
        """The file's index of each of the figure's joints."""
        step = -1 if is_mirrored else 1
        fingers = [first + joint for hand in self.knuckles[::step] for first in hand for joint in range(FINGER_JOINTS)]
        return [*self.trunk, *(joint for side in self.sides[::step] for joint in side), *fingers]


_SMPL = Build(pelvis_lean=-0.09, chest_lean=-0.19, neck_lean=0.11, toe_out=0.25)
_ORDERS = (
    JointOrder("SMPL-X", 22, 30, _SMPL, (0, 3, 9, 12, 15),
               ((13, 16, 18, 20, 1, 4, 7, 10), (14, 17, 19, 21, 2, 5, 8, 11))),
    JointOrder("LAFAN1", 22, 30, Build(pelvis_lean=-0.58), (0, 9, 11, 12, 13),
               ((14, 15, 16, 17, 1, 2, 3, 4), (18, 19, 20, 21, 5, 6, 7, 8))),
    JointOrder("InterMimic", 52, 30, _SMPL, (0, 9, 11, 12, 13),
               ((14, 15, 16, 17, 1, 2, 3, 4), (33, 34, 35, 36, 5, 6, 7, 8)),
               ((30, 18, 21, 27, 24), (49, 37, 40, 46, 43))),
    JointOrder("OmniRetarget's mocap", 53, 120, Build(), (0, 1, 2, 3, 4),
               ((5, 6, 7, 8, 43, 44, 45, 46), (24, 25, 26, 27, 47, 48, 49, 50)),
               ((9, 12, 15, 18, 21), (28, 31, 34, 37, 40))),
)  # fmt: skip


def holds_positions(path: Path) -> bool:
    """Whether it is a NumPy or PyTorch file of joint positions, going by its keys and shapes."""
    with suppress(IkError):
        if (suffix := path.suffix.lower()) == ".npz":
            return Arrays(path).find(_KEY) is not None
        if suffix in (".npy", *TENSORS):
            return _is_positions(Arrays(path).shape(LONE) if suffix == ".npy" else read_tensor(path).shape)
    return False


class PositionsFile(CaptureFile):
    """A row is a frame's number. Lengths and axes stay the file's own."""

    body = BODY

    def __init__(self, path: Path, settings: InputSettings) -> None:
        points, own_rate = _read(path)
        sample = points[:: max(len(points) // _SURVEYED, 1)]
        order = _order_of(sample, path)
        _refuse_lost_frames(points, order, path)
        self.names, self.parents = names_and_parents(has_fingers=bool(order.knuckles[0]))
        self.frame_count = len(points)
        self._rows = np.arange(len(points))[:, None]
        self.frame_time = 1 / (settings.rate or own_rate or order.rate)
        columns = order.columns(_is_mirrored(sample[:, order.columns()]))
        up = self._up_axis(sample[:, columns]) if settings.up == "auto" else settings.up
        self._figure = StickFigure(points[:, columns], order.build, UP_AXES[up])

    def poses(self, rows: Array, only: Container[int] | None = None) -> Poses:
        """Every bone's pose in these frames."""
        return self._figure.poses(rows[:, 0])

    def rest(self) -> Poses:
        """The T-pose, as a single frame."""
        motion = self._figure.poses(np.arange(0, self.frame_count, max(self.frame_count // _SURVEYED, 1)))
        points = np.zeros((len(self.names), 3))
        for bone, parent in enumerate(self.parents[1:], 1):
            points[bone] = points[parent] + motion.seen_from(parent, motion.vector(parent, bone))
        return Poses(points[None], np.tile(np.eye(3), (1, len(points), 1, 1)))

    def _up_axis(self, sample: Array) -> str:
        count = BODY.legs[1][2] + 2  # up to the right toe
        skeleton = Skeleton(self.names[:count], self.parents[:count], sample[0])
        leg = float(_limb_bones(sample)[:, 1].sum(-1).mean())
        return UpFinder(skeleton, BODY, Poses(sample, np.empty(0)), leg).of_smpl().axis


def _is_positions(shape: tuple[int, ...]) -> bool:
    return (len(shape) == 3 and shape[2] == 3) or (len(shape) == 2 and shape[1] in _INTERMIMIC_WIDTHS)


def _read(path: Path) -> tuple[Array, float | None]:
    """(frames, joints, 3), and the frames a second if the file has them."""
    rate = None
    if path.suffix.lower() in TENSORS:
        values = read_tensor(path)
    else:
        arrays = Arrays(path)
        values = arrays.read(LONE if path.suffix.lower() == ".npy" else _KEY)
        rate = arrays.rate(*RATE_KEYS) if arrays.find(*RATE_KEYS) else None
    if not (values.size and _is_positions(values.shape)):
        raise InputError(f"{path}: its positions have the shape {values.shape}, and should have (frames, joints, 3)")
    values = values[:, _INTERMIMIC_JOINTS] if values.ndim == 2 else values
    return finite_rows(path, "its positions", values).reshape(len(values), -1, 3), rate


def _order_of(sample: Array, path: Path) -> JointOrder:
    """Two orders have 22 joints. In the right one the limbs' bones keep their lengths, and the sides are alike."""
    misfits = {order: _misfit(sample[:, order.columns()]) for order in _ORDERS if order.joints == sample.shape[1]}
    if not misfits or min(misfits.values()) > _MISFIT:
        known = ", ".join(f"{order.name} ({order.joints})" for order in _ORDERS)
        raise InputError(f"{path}: its {sample.shape[1]} joints are not in a known order. Those are {known}")
    order = min(misfits, key=misfits.__getitem__)
    # A capture without gloves has its fingers all in one place.
    has_fingers = all(_is_spread(sample, hand).any() for hand in order.knuckles if hand)
    return order if has_fingers else order._replace(knuckles=((), ()))


def _refuse_lost_frames(points: Array, order: JointOrder, path: Path) -> None:
    """Capture systems write zeros for a person, or a hand, that they have lost."""
    is_whole = np.all([_is_spread(points, part) for part in (order.trunk, *order.sides, *order.knuckles) if part], 0)
    if not is_whole.all():
        raise InputError(f"{path}: frame {is_whole.argmin()} has joints that are all in one place. Fill it, or cut it")


def _is_spread(points: Array, joints: tuple[int, ...]) -> Array:
    return np.asarray(np.ptp(points[:, list(joints)], axis=1).any(1))


def _limb_bones(points: Array) -> Array:
    """Lengths as (frames, 2, 2, 2): of the arms and legs, on the left and right, upper and lower."""
    return np.asarray(np.linalg.norm(np.diff(points[:, np.array([BODY.arms, BODY.legs])], axis=3), axis=-1))


def _misfit(points: Array) -> float:
    bones = _limb_bones(points)
    usual = np.median(bones, axis=(0, 2), keepdims=True)
    if usual.min() <= 0:
        return np.inf
    # People's two bones of a limb are of about one length, too.
    unequal = np.abs(np.log(usual[..., 0] / usual[..., 1])).max() / 2
    return float(max(np.median(np.abs(bones / usual - 1), axis=0).max(), unequal))


def _is_mirrored(points: Array) -> bool:
    """Whether the toes point backward, as they do once two axes have been swapped. Then left and right change names."""
    (left_hip, *_), (right_hip, *_) = BODY.legs
    leftward = points[:, left_hip] - points[:, right_hip]
    aheads = [
        np.cross(leftward, points[:, knee] - points[:, ankle]) * (points[:, ankle + 1] - points[:, ankle])
        for _, knee, ankle in BODY.legs
    ]
    return bool(np.sum(aheads) < 0)
