"""The level and the weights of every goal that an operator gives. Weights count only within their level."""

from typing import NamedTuple

from ik_node.goals import Priority
from ik_node.solver.tasks.task import EXACT, HINT, Level, Weights

CONTACT, REACH, SHAPE, POSTURE = Level
_PLACED = EXACT._replace(radians=None)  # an avatar's heel rises when its leg runs out of length


def _hint(position: Weights | None, orientation: Weights, level: int = SHAPE) -> Priority:
    """A goal that shapes the pose, and has no say in the status."""
    return Priority(level, position, orientation, tolerance=HINT)


def on_its_sole(foot: Priority) -> Priority:
    """For a foot whose sole is constrained to stay above the floor. Its ball's height is then heavy, but not strict.

    Strictly, the ball would gain its last millimetre by rocking the foot on a corner next to it, and the body with it.
    """
    return foot._replace(position=(1.0, 1.0, 3.0), height_level=SHAPE)


def rocking(foot: Priority) -> Priority:
    """For a foot whose ankle cannot roll. Held strictly flat, two of them are a singularity that shakes the hips."""
    return foot._replace(orientation=(1.0, 0.3, 0.3), roll_level=SHAPE, tolerance=_PLACED)


class Priorities(NamedTuple):
    """The defaults are an avatar's. A pair is for a part that is estimated, and then for one that is tracked."""

    planted_foot: Priority = Priority(CONTACT, 1.0, 0.3, SHAPE, _PLACED)
    lifted_foot: Priority = Priority(REACH, 1.0, 0.3, SHAPE, _PLACED)
    pelvis: tuple[Priority, Priority] = _hint(0.8, 0.15), _hint(1.0, 0.3)
    chest: tuple[Priority, Priority] = _hint(None, 0.12), _hint(None, 0.3)
    # With a robot's waist for a spine, the chest leads and the pelvis keeps little more than its heading.
    stiff_pelvis: tuple[Priority, Priority] = _hint(0.8, (0.045, 0.045, 0.15)), _hint(1.0, (0.09, 0.09, 0.3))
    stiff_chest: tuple[Priority, Priority] = _hint((0.3, 0.3, 1.0), 0.12), _hint((0.3, 0.3, 1.0), 0.3)
    upper_bone: tuple[Priority, Priority] = _hint(None, 0.15), _hint(None, 0.3)  # arm or thigh
    # A model of human build puts its head and hands where the operator's are in the world.
    end: tuple[Priority, Priority] = _hint(1.0, 0.3), Priority(REACH, 1.0, 0.3, SHAPE)
    # Any other makes the gesture from its own chest. Above the trunk's level, a blocked hand would throw it about.
    reach: Priority = Priority(SHAPE, 1.0)
    gaze: Priority = Priority(SHAPE, None, 0.3)
    palm: Priority = Priority(SHAPE, None, 0.15)
    # A neck or a wrist of under three joints must not wring the trunk or the arm in order to turn.
    stiff_gaze: Priority = _hint(None, 0.1)
    stiff_palm: Priority = _hint(None, 0.04)
    posture: int = SHAPE  # where it shares a bend among the joints of a spine


FREE = Priorities()
# On a fixed base the trunk is held by its joints, so the hands can come before all else.
MOUNTED = FREE._replace(reach=Priority(REACH, 1.0), stiff_chest=(_hint((0.0, 0.0, 1.0), 0.2),) * 2)
# Hands share the trunk's level: below it, the arms would be spent as counterweights. All else gives way to both.
BALANCED = Priorities(
    planted_foot=Priority(CONTACT),
    lifted_foot=Priority(REACH),  # a foot in the air must not be able to drag the one that stands
    stiff_pelvis=(_hint(None, 0.2),) * 2,
    stiff_chest=(_hint((0.0, 0.0, 1.0), 0.3),) * 2,
    upper_bone=(_hint(None, 0.15, POSTURE), _hint(None, 0.3, POSTURE)),
    reach=Priority(SHAPE, 0.3),
    **{part: getattr(FREE, part)._replace(level=POSTURE) for part in ("gaze", "palm", "stiff_gaze", "stiff_palm")},
    posture=POSTURE,
)
