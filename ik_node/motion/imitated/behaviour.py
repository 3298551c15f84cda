"""The policy behaviour: the operator's whole motion, as far as a learned controller can imitate it."""

import cmath

from ik_node.control import FOLLOWING, Control, Phase
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import distance, from_heading, heading, unit
from ik_node.geometry.smoothing import decay_factor, smoothstep, spring
from ik_node.goals import Goals, Priority
from ik_node.model.envelope import Envelope
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, HANDS, KNEES, PELVIS
from ik_node.motion.avatar import AvatarBehaviour
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.imitated.presence import Presence
from ik_node.motion.imitated.striding import Strider
from ik_node.motion.imitated.travel import Travel
from ik_node.motion.imitated.trunk import Trunk
from ik_node.motion.priorities import FREE
from ik_node.operator.body import Body
from ik_node.solver.constraints.pelvis import PelvisEnvelope
from ik_node.solver.tasks.task import HINT, Level

# A controller is told the pelvis's velocity, so the pelvis is held firmly, and a swinging foot may not drag it.
_PELVIS = Priority(Level.SHAPE, 1.5, 0.35, tolerance=HINT)
_CHEST = Priority(Level.SHAPE, (0.0, 0.0, 1.5), 0.3, tolerance=HINT)
IMITATED = FREE._replace(
    lifted_foot=Priority(Level.SHAPE, 1.2, 0.15, tolerance=HINT),
    pelvis=(_PELVIS, _PELVIS),
    stiff_pelvis=(_PELVIS, _PELVIS),
    stiff_chest=(_CHEST, _CHEST),
)

_INSIDE = 0.92  # of the envelope that goals use. The solver needs the rest, for swaying and counterbalancing.
_CHEST_SHARE = 0.35  # of the way from a person's pelvis to their chest, where their weight is
_CROUCHED_PACE = 0.3  # of the top speeds, in the deepest crouch
_STRIDE_DROP = 0.05  # leg lengths by which the hips sink at the top speed, so that the legs reach
# These are in seconds.
_SETTLING = 0.1, 0.4  # on both feet, between which the weight goes over them
_WEIGHT_HALF_LIFE = 0.12  # which hides a swinging leg from the pelvis


class PolicyBehaviour(Behaviour):
    """Makes a body that is inside the envelope from the operator's, and has an avatar follow that.

    Tracked feet are followed for as long as they walk. Otherwise the legs walk by themselves, under the operator's
    weight or by the sticks. Without an operator to believe, and in a hold, it comes to a stand with its arms still.
    """

    def __init__(self, humanoid: HumanoidGoals, envelope: Envelope, wait: float) -> None:
        """It stays where it stands for its first `wait` seconds."""
        self._humanoid = humanoid
        self._anatomy = humanoid.anatomy
        self._envelope = envelope
        self._wait = wait
        self._avatar = AvatarBehaviour(humanoid)
        self._link = humanoid.model.site(self._anatomy.pelvis.link)
        self._control = FOLLOWING
        self._believed: Body | None = None  # the last that could be

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._believed = None
        base = self._avatar.start(None, placed, kinematics)
        if body is None:
            return base
        return _weight_of(body).pose() @ Place.below(kinematics.pose(self._anatomy.pelvis)).pose().inverse() @ base

    def take_control(self, control: Control, kinematics: Kinematics) -> None:
        self._control = control

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        goals.constraints.append(PelvisEnvelope(self._envelope, self._anatomy.pelvis, self._link, kinematics, dt))
        if body is None:
            self._believed = None
            self._avatar.add_goals(goals, None, placed, kinematics, dt)
            return
        if self._believed is None:
            self._take_up(kinematics)
        self._wait -= dt
        is_present = self._presence.update(body, dt) and self._control.phase is Phase.FOLLOWING
        if is_present or self._believed is None:
            self._believed = body
        # A link's target is a place in the world, and the controller cannot tell us where it has walked to.
        may_travel = is_present and self._wait <= 0 and not placed
        self._move_feet(body, is_present, may_travel, dt)
        if may_travel and not self._strider.is_standing:
            goals.destination = self._travel.wanted
        self._avatar.add_goals(
            goals, self._imitated(self._believed, is_present, kinematics, dt), placed, kinematics, dt
        )

    def _take_up(self, kinematics: Kinematics) -> None:
        anatomy, shape, rest = self._anatomy, self._humanoid.shape, self._humanoid.at_rest
        pelvis, chest = kinematics.pose(anatomy.pelvis), kinematics.pose(anatomy.chest)
        place = Place(complex(*kinematics.centre_of_mass().tolist()[:2]), heading(pelvis.rotation))
        width = distance(rest["left_foot"].position, rest["right_foot"].position)
        self._presence = Presence(shape)
        self._travel = Travel(self._envelope, shape.leg, place)
        self._trunk = Trunk(self._envelope.shrunk(_INSIDE), pelvis, chest)
        self._strider = Strider(anatomy, [kinematics.pose(leg.end) for leg in anatomy.legs], width)
        self._stood = 0.0  # seconds on both feet
        self._lever = place.offset_to(Place.below(pelvis).point)  # from the weight to the hips
        self._shift = self._shift_rate = 0j  # of the weight, to over the feet

    def _move_feet(self, body: Body, is_present: bool, may_travel: bool, dt: float) -> None:
        travel, strider, seen = self._travel, self._strider, _weight_of(body)
        drive = self._control.walk.velocity if may_travel and any(self._control.walk.velocity) else ()
        is_followed = may_travel and not body.has_jumped
        guessed = 1 - min(body.tracked[foot] for foot in FEET)
        travel.lead(seen if is_followed else None, guessed, drive, dt)
        share = _INSIDE * (1 - self._trunk.depth * (1 - _CROUCHED_PACE))
        has_kept_up = travel.advance(share, None if strider.is_following else strider.place, dt)
        carried = travel.wanted.pose() @ seen.pose().inverse()
        feet = [carried @ body.poses[foot] for foot in FEET]
        is_fit = is_followed and has_kept_up and not drive and not guessed
        if not strider.follow(feet if is_fit else None, body.contacts, travel.place, dt):
            strider.walk(travel, dt, is_urged=bool(drive), squares_up=not is_present)

    def _weight(self, kinematics: Kinematics, dt: float) -> Place:
        """Where the hips must be for the model's own weight to be where the operator's is, and over standing feet."""
        place, strider = self._travel.place, self._strider
        self._stood = self._stood + dt if strider.is_standing else 0.0
        pull = (strider.nearest_support(place.point) - place.point) * smoothstep(self._stood, *_SETTLING)
        offset, self._shift_rate = spring(self._shift - pull, self._shift_rate, _WEIGHT_HALF_LIFE, dt)
        self._shift = pull + offset
        to_hips = kinematics.pose(self._anatomy.pelvis).position - kinematics.centre_of_mass()
        lever = complex(*to_hips.tolist()[:2]) * cmath.rect(1, -place.heading)
        self._lever = lever + (self._lever - lever) * decay_factor(_WEIGHT_HALF_LIFE, dt)
        return Place(place.point + self._shift, place.heading).moved(self._lever + 1j * strider.sway)

    def _imitated(self, body: Body, is_present: bool, kinematics: Kinematics, dt: float) -> Body:
        """The operator's gesture on our own trunk and legs, all of which then count as tracked."""
        humanoid, travel, rest = self._humanoid, self._travel, self._humanoid.at_rest
        hips = self._weight(kinematics, dt).pose()
        drop = _STRIDE_DROP * humanoid.shape.leg * abs(travel.velocity / self._envelope.speed) ** 2
        wanted = (body.poses[PELVIS], body.poses[CHEST]) if is_present else (rest["pelvis"], rest["chest"])
        rises = [(body.poses[hand].position - body.poses[CHEST].position)[2] / humanoid.shape.arm for hand in HANDS]
        own = self._trunk.follow(*wanted, travel.twist, rest["pelvis"].position[2] - drop, rises, dt)
        pelvis, chest = (hips @ pose for pose in own)

        seen = body.poses[CHEST]
        if is_present:  # arms keep their directions in the room, however much of a lean was left out
            turn = from_heading(travel.place.heading + travel.twist - heading(body.poses[PELVIS].rotation))
        else:
            turn = chest.rotation.dot(seen.rotation.T)
        motion = Pose(chest.position - turn.dot(seen.position), turn)
        poses = [motion @ pose for pose in body.poses]
        axes, tracked = body.bend_axes.dot(turn.T), list(body.tracked)
        for side, (hand, foot, knee) in enumerate(zip(HANDS, FEET, KNEES, strict=True)):
            shift = humanoid.shoulder(chest, side) - humanoid.shoulder(poses[CHEST], side)
            poses[hand] = Pose(poses[hand].position + shift, poses[hand].rotation)
            poses[foot] = self._strider.ankle(side, travel.place)
            axes[2 + side] = unit(poses[foot].rotation[:, 1] + pelvis.rotation[:, 1])
            tracked[foot] = 1.0
            tracked[knee] = 0.0
        poses[PELVIS], poses[CHEST] = pelvis, chest
        tracked[PELVIS] = 1.0
        contacts = tuple(self._strider.contacts)
        return body._replace(poses=poses, bend_axes=axes, tracked=tracked, contacts=contacts, exact=False, in_room=())


def _weight_of(body: Body) -> Place:
    """Where a person's weight is, facing as their pelvis does."""
    pelvis, chest = body.poses[PELVIS], body.poses[CHEST]
    return Place.below(Pose(pelvis.position + _CHEST_SHARE * (chest.position - pelvis.position), pelvis.rotation))
