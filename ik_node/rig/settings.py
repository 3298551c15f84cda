"""A rig, as the settings describe it."""

from dataclasses import dataclass, field

from ik_node.geometry.units import METRES
from ik_node.goals import WeightSettings
from ik_node.schema import setting
from ik_node.solver.constraints.obstacles import Obstacle

SOLVERS = ("whole_body", "two_bone", "fabrik", "ccd", "spline", "aim")
UP_AXES = ("auto", "z", "y")
LIVE = ("blend", "snap", "parent", "roll", "twist", "pole_angle")
_ITERATING, _SPLINE = ("solver", "fabrik", "ccd"), ("solver", "spline")


@dataclass(frozen=True)
class ChainSettings(WeightSettings):
    """One chain of a rig: its links, its solver and its blend."""

    solver: str = setting("whole_body", "How the chain NAME is posed.", choices=SOLVERS)
    end: tuple[str, ...] = setting((), "The link at its end. `fabrik` may have several.")
    length: int = setting(
        0, "How many joints above the end may move. 0 is all, and the base too under `whole_body`.", within=(0, 2000)
    )
    offset: tuple[float, ...] = setting(
        (0, 0, 0), "The chain's end point in its end link, such as a bone's tip.", lengths=(3,)
    )
    level: int = setting(2, "The priority of its end. Its shape is one level lower.", within=(1, 3))
    parent: str = setting("", "The link that its targets ride on. If empty, they are in the world.")
    relative: bool = setting(False, "Whether its target is an offset from the authored pose.")
    blend: float = setting(1.0, "0 follows the authored motion, and 1 the chain's targets.", within=(0, 1))
    snap: bool = setting(False, "Whether switching `blend` between 0 and 1 keeps the current pose.")
    pole_angle: float = setting(0.0, "Turns the bend about the line from the root to the target.")
    bend: float = setting(1.0, "1 bends toward the pole, and -1 away from it.", within=(-1, 1))
    softness: float = setting(
        0.0,
        "The share of `two_bone`'s reach over which it eases straight.",
        within=(0, 0.5),
        only=("solver", "two_bone"),
    )
    stretch: float = setting(1.0, "The most that a bone with a sliding joint grows by, as a factor.", within=(1, 100))
    shares: tuple[float, ...] = setting((), "Each bone's share of the stretch, or of an aim.", within=(0, 1e6))
    iterations: int = setting(20, "The most passes of `fabrik` or `ccd` in a step.", within=(1, 1000), only=_ITERATING)
    tolerance: float = setting(
        1e-4, "The error in metres at which `fabrik` or `ccd` stops.", within=(0, 1), only=_ITERATING
    )
    controls: int = setting(
        2, "How many targets a `spline` passes through, after the chain's root.", within=(2, 32), only=_SPLINE
    )
    pin: str = setting(
        "root", "Whether a `spline`'s end is held on its last target too.", choices=("root", "both"), only=_SPLINE
    )
    twist: float = setting(0.0, "Radians of roll at a `spline`'s end.", only=_SPLINE)
    forward: tuple[float, ...] = setting(
        (1, 0, 0), "The way that an `aim` looks, in its link.", lengths=(3,), only=("solver", "aim")
    )
    roll: float = setting(
        0.0, "A foot's roll: below 0 on its heel, and above on its ball and then its toe.", within=(-1.5, 2)
    )
    sole: tuple[float, ...] = setting(
        (), "The x of the heel, ball and toe in the end link, and their z. A humanoid's is known.", lengths=(4,)
    )
    toe_joint: str = setting("", "The joint that keeps the toes flat during a roll.")


@dataclass(frozen=True)
class DrivenSettings:
    """A joint whose position is a piecewise-linear function of another's."""

    driver: str = setting("", "The joint that the joint NAME is a function of.")
    curve: tuple[float, ...] = setting(
        (0, 0, 1, 1),
        "Points x, y, x, y, ... of a smooth curve that goes straight on at its ends.",
        lengths=range(4, 513, 2),
    )


@dataclass(frozen=True)
class TerrainSettings:
    """The file that the ground is read from, and where it lies."""

    file: str = setting("", "A mesh, or a height map as `.npy` or a table, with x along its first axis.")
    cell: float = setting(0.02, "Metres between a height map's points, or those taken from a mesh.", within=(1e-3, 100))
    origin: tuple[float, ...] = setting((0, 0, 0), "Where the file's own origin is.", lengths=(3,))
    length: str = setting("m", "The unit of a mesh, or of heights unless a title states one.", choices=tuple(METRES))
    up: str = setting(
        "auto", "A mesh's axis that points up. `auto` takes z, and refuses a mesh that looks y-up.", choices=UP_AXES
    )


@dataclass(frozen=True)
class RigSettings:
    """All that a user adds to a model: chains, driven joints, a root rule and terrain."""

    chains: dict[str, ChainSettings] = setting({}, "")
    driven: dict[str, DrivenSettings] = setting({}, "")
    root: str = setting("free", "Whether a floating base gives way to targets.", choices=("free", "pinned", "bounded"))
    root_bounds: tuple[float, ...] = setting(
        (0.1, 0.1, 0.1),
        "How far a `bounded` base may move along each axis.",
        within=(0, 1e3),
        lengths=(3,),
        only=("root", "bounded"),
    )
    fade: float = setting(0.3, "Seconds that a blend, a grab or a release takes.", within=(0.01, 10))
    feet: tuple[str, ...] = setting((), "The links that stand on the ground. The default is a humanoid's feet.")
    surfaces: dict[str, Obstacle] = setting({}, "")
    terrain: TerrainSettings = field(default_factory=TerrainSettings)
