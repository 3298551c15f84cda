"""What each solver asks of a model's chain. The whole-body solver then fits the joints to that, within their limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ik_node.chains.aim import solve_aim
from ik_node.chains.ccd import solve_ccd
from ik_node.chains.chain import Chain, ChainSolution, Hinge, Stretch
from ik_node.chains.fabrik import solve_fabrik
from ik_node.chains.spline import solve_spline
from ik_node.chains.two_bone import solve_two_bone
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Rotation, Vector, angle_about, unit
from ik_node.model.kinematics import Kinematics
from ik_node.rig.bones import Bones
from ik_node.rig.settings import ChainSettings

_STRAIGHT = 0.01  # radians; a limb that is wanted straighter than this has no side


@dataclass(frozen=True)
class Request:
    """What a chain solver is given for one step."""

    settings: ChainSettings
    bones: Bones
    now: Kinematics  # with its sliding joints as authored
    authored: Kinematics
    targets: Sequence[Pose]
    pole: Vector | None


@dataclass
class Shape:
    """What a chain solver wants of the bones, in the world."""

    ends: Sequence[Pose] = ()  # if the ends are held
    points: dict[int, Vector] = field(default_factory=dict)
    rotations: dict[int, Rotation] = field(default_factory=dict)  # by bone, of the body that carries it
    scales: Array | None = None  # of the bones' lengths
    must_flip: bool = False  # its points cannot be reached while the end stays on its target


def _whole_body(request: Request) -> Shape:
    return (
        replace(_two_bone(request), ends=request.targets, scales=None)
        if request.pole is not None
        else Shape(request.targets)
    )


def _two_bone(request: Request) -> Shape:
    settings, bones, whole = request.settings, request.bones, request.bones.chain(request.now)
    root = limb_root(whole.points, settings)
    middle = root + middle_of(whole.points[root:])
    shares = _stretch(request).shares
    halves = [max(part) for part in (shares[root:middle], shares[middle:])]
    chain = Chain(whole.points[[root, middle, -1]], [whole.limits[root], whole.limits[middle]])
    # The authored bend is the pole that a pole angle turns, or the turn would be made again at every step.
    pole = bones.points(request.authored)[middle] if request.pole is None and settings.pole_angle else request.pole
    solution = solve_two_bone(
        chain,
        request.targets[0],
        pole,
        pole_angle=settings.pole_angle,
        bend=settings.bend,
        softness=settings.softness,
        stretch=Stretch(settings.stretch, halves),
    )
    scales = np.ones(len(shares))
    for part, scale, size in zip(
        (slice(root, middle), slice(middle, None)), solution.lengths, chain.lengths, strict=True
    ):
        scales[part] = Stretch(100, shares[part]).scales(
            whole.lengths[part], whole.lengths[part].sum() + (scale - 1) * size
        )
    can_swivel = sum(len(bone.turning) for bone in bones.bones[root : middle + 1]) > 3
    must_flip = pole is not None and not can_swivel and _must_flip(chain, solution)
    # At full stretch the limb is singular. Given the true target, the whole-body solver damps that and comes to rest.
    ends = [solution.end] if settings.softness else request.targets
    return Shape(ends, {} if pole is None else {middle: solution.points[1]}, {}, scales, must_flip)


def _must_flip(chain: Chain, solution: ChainSolution) -> bool:
    """A limb of two hinges cannot swivel. It changes sides by going through straight, if its range lets it."""
    root, middle = chain.limits
    if not (isinstance(root, Hinge) and isinstance(middle, Hinge)):
        return False
    now, wanted = (angle_about(middle.axis, *bones) for bones in (chain.bones, np.diff(solution.points, axis=0)))
    return now * wanted < 0 and abs(wanted) > _STRAIGHT and middle.lower <= wanted - now <= middle.upper


def _fabrik(request: Request) -> Shape:
    goals = {point: target.position for point, target in zip(request.bones.ends, request.targets, strict=True)}
    settings = request.settings
    return _following(
        solve_fabrik(
            request.bones.chain(request.now), goals, settings.iterations, settings.tolerance, _stretch(request)
        ),
        request.targets,
    )


def _ccd(request: Request) -> Shape:
    settings, goal = request.settings, request.targets[0].position
    return _following(
        solve_ccd(request.bones.chain(request.now), goal, settings.iterations, settings.tolerance, _stretch(request)),
        request.targets,
    )


def _spline(request: Request) -> Shape:
    settings, chain = request.settings, request.bones.chain(request.authored)
    controls = [chain.points[0], *(target.position for target in request.targets)]
    solution = solve_spline(
        chain, controls, "both" if settings.pin == "both" else "root", settings.twist, _stretch(request)
    )
    shape = _following(solution, request.targets[-1:] if settings.pin == "both" else ())
    return replace(shape, rotations=_rotations(request, solution))


def _aim(request: Request) -> Shape:
    bones, points = request.bones, request.bones.points(request.authored)
    forward = request.authored.pose(bones.end_sites[0]).rotation @ unit(np.array(request.settings.forward, float))
    chain = Chain(np.vstack((points, points[-1] + forward)))
    # The last share is that of any joints at the eye itself.
    has_eye_joints = not bones.bones or bones.bones[-1].turning[-1] != bones.bodies[-1]
    shares = [*(request.settings.shares or [1.0] * (len(bones.bones) + has_eye_joints)), *[0.0] * (not has_eye_joints)]
    return Shape(rotations=_rotations(request, solve_aim(chain, request.targets[0].position, shares=shares)))


def limb_root(points: Array, settings: ChainSettings) -> int:
    """A chain that runs from the base is bent at its last two long bones."""
    if settings.solver == "two_bone" or settings.length:
        return 0
    sizes = np.linalg.norm(np.diff(points, axis=0), axis=1)
    long = np.flatnonzero(sizes > 0.5 * sizes.max())
    return int(long[-2]) if len(long) > 1 else 0


def middle_of(points: Array) -> int:
    """The index of the inner point that is furthest from both ends, such as an elbow."""
    return 1 + int(np.linalg.norm(points[1:-1, None] - points[[0, -1]], axis=2).min(1).argmax())


def _following(solution: ChainSolution, ends: Sequence[Pose]) -> Shape:
    return Shape(ends, dict(list(enumerate(solution.points))[1:]), {}, solution.lengths)


def _rotations(request: Request, solution: ChainSolution) -> dict[int, Rotation]:
    return {
        index: solution.turns[index] @ request.authored.body_pose(bone.body).rotation
        for index, bone in enumerate(request.bones.bones)
    }


def _stretch(request: Request) -> Stretch:
    """Only a bone that has a sliding joint can."""
    bones = request.bones.bones
    shares = request.settings.shares or [1.0] * len(bones)
    return Stretch(
        request.settings.stretch, [share * (bone.slider is not None) for share, bone in zip(shares, bones, strict=True)]
    )


SHAPES: dict[str, Callable[[Request], Shape]] = {
    "whole_body": _whole_body,
    "two_bone": _two_bone,
    "fabrik": _fabrik,
    "ccd": _ccd,
    "spline": _spline,
    "aim": _aim,
}
