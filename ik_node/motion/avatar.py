"""The avatar behaviour: follow the operator wherever they go."""

from functools import cached_property

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector
from ik_node.geometry.smoothing import smoothstep, spring
from ik_node.goals import Goal, Goals, Priority
from ik_node.model.feet import stands_flat
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD, PELVIS, ROLES
from ik_node.motion.behaviour import Behaviour
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.priorities import on_its_sole
from ik_node.motion.stance.stance import Stance
from ik_node.motion.standing import Standing, base_under_targets, flat_on_floor
from ik_node.operator.body import Body, limb_roots
from ik_node.solver.constraints.floor import FloorHulls, FloorPoints
from ik_node.solver.constraints.shins import ShinsApart
from ik_node.solver.tasks.task import Level

_LOCKED, _EASED = 0.001, 0.03  # the share of a leg's length over which it eases straight
_LOCKING_HALF_LIVES = (0.07, 0.3)  # seconds to unlock, and to lock
_STILL_HIPS = 0.05  # leg lengths a second, up or down
# These are in leg lengths.
_LOW_HIPS = 0.75  # below which more than the feet may touch the floor
_WATCHED = 0.25  # from the floor, within which a link could reach it in one step
_FLESH = {"knee": 0.05, "elbow": 0.04, "hand": 0.02, "pelvis": 0.09, "chest": 0.08, "head": 0.07}


class AvatarBehaviour(Behaviour):
    """The feet go where the operator's do, and are locked to the floor while they bear weight."""

    def __init__(self, humanoid: HumanoidGoals) -> None:
        self._humanoid, self._anatomy = humanoid, humanoid.anatomy
        self._standing = Standing(humanoid.model, self._anatomy)
        legs, size = self._anatomy.legs, humanoid.shape.leg
        self._stance = Stance(self._anatomy, humanoid.shape)
        self._feet = self._stance.feet
        # A foot is held by its ball, so that the heel can rise when the leg runs out of length.
        self._balls = [leg.end.moved(Pose(foot.ball)) for leg, foot in zip(legs, self._feet, strict=True)]
        self._shins = ShinsApart(legs)
        self._softness = _LOCKED
        self._softening = 0.0
        self._flesh = {
            part: FloorPoints(site, np.zeros((1, 3)), size * radius)
            for part, site in self._anatomy.parts().items()
            if (radius := _FLESH.get(part.rpartition("_")[2]))
        }
        self._footprints: dict[int, Pose] = {}  # where the ankles stay when there is no operator

    @cached_property
    def _hulls(self) -> FloorHulls:
        """A robot's links have their true shapes. A person's parts, and links without shapes, are balls."""
        model, leg = self._humanoid.model, self._humanoid.shape.leg
        bodies = () if self._humanoid.is_human else model.tree.moving_bodies
        return FloorHulls(model.tree, bodies, _WATCHED * leg)

    @cached_property
    def _toes(self) -> FloorHulls:
        """A robot's sole ends where its jointed toes begin. The floor bends those as the heel rises."""
        tree, legs = self._humanoid.model.tree, () if self._humanoid.is_human else self._anatomy.legs
        toes = [body for leg in legs for body in list(tree.pinocchio.subtrees[leg.end.body])[1:]]
        return FloorHulls(tree, toes, _WATCHED * self._humanoid.shape.leg)

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._footprints = {}
        if body is None:
            return base_under_targets(self._anatomy, placed, kinematics)
        return body.poses[PELVIS] @ kinematics.pose(self._anatomy.pelvis).inverse() @ kinematics.configuration.base

    def add_goals(
        self, goals: Goals, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float
    ) -> None:
        if body is None:
            self._stand(goals, placed, kinematics)
            return
        humanoid = self._humanoid
        given = self._with_targets(body, placed)
        body = self._stance.update(given, dt)
        pelvis = body.poses[PELVIS]
        leg = humanoid.shape.leg
        lowest = min([body.poses[role].position[2] for role in (HEAD, *HANDS)])
        is_low = pelvis.position[2] < _LOW_HIPS * leg or lowest < 2 * _WATCHED * leg
        self._ease_knees(dt)
        for side, (role, hip) in enumerate(zip(FEET, limb_roots(body.poses, humanoid.shape)[2:], strict=True)):
            is_exact = body.exact and humanoid.is_human and body.tracked[role] == 1
            # A person's ankle can do whatever is asked of it while they stand, and what is asked is above the floor.
            needs_floor = not is_exact and (is_low or not humanoid.is_human)
            ankle = placed.get(role) or self._foot(goals, given, body.poses[role], side, hip, needs_floor)
            reach, axis = ankle.position - hip, body.bend_axes[2 + side]
            goals.poses.append(humanoid.upper_bone(body, 2 + side, reach, axis, softness=self._softness))
        goals.poses += self._trunk(body)
        if humanoid.is_human:
            goals.poses += humanoid.in_world(body, placed, dt)
        else:
            grounded = [smoothstep(body.poses[hand].position[2] / leg, 2 * _WATCHED, _WATCHED) for hand in HANDS]
            goals.poses += humanoid.from_chest(body, placed, kinematics, dt, grounded)
        if humanoid.is_human and min(body.tracked[role] for role in FEET) < 1:
            goals.constraints.append(self._shins)
        goals.posture = humanoid.posture
        goals.floor += [self._toes] if self._toes.bodies else []
        if is_low:
            exact = {ROLES[role] for role in range(len(ROLES)) if role in placed or (body.exact and body.tracked[role])}
            balls = [points for part, points in self._flesh.items() if part not in exact]
            goals.floor += [points for points in balls if points.site.body not in self._hulls.bodies]
            goals.floor += [self._hulls] if self._hulls.bodies else []

    def _with_targets(self, body: Body, placed: dict[int, Pose]) -> Body:
        """A foot that has a target is as good as tracked, so the weight and the other foot make way for it."""
        if placed.keys().isdisjoint(FEET):
            return body
        poses, tracked, contacts = list(body.poses), list(body.tracked), list(body.contacts)
        for side, role in enumerate(FEET):
            if role in placed:
                poses[role] = placed[role]
                tracked[role] = 1.0
                contacts[side] = stands_flat(self._anatomy, side, placed[role])
        return body._replace(poses=poses, tracked=tracked, contacts=tuple(contacts))

    def _ease_knees(self, dt: float) -> None:
        """A knee that snaps straight pops, so a leg eases into its full length. One who stands still may lock it."""
        stands = abs(self._stance.climb) < _STILL_HIPS and all(foot.is_planted for foot in self._feet)
        wanted = _LOCKED if stands else _EASED
        lag, self._softening = spring(self._softness - wanted, self._softening, _LOCKING_HALF_LIVES[stands], dt)
        self._softness = max(wanted + lag, _LOCKED)

    def _stand(self, goals: Goals, placed: dict[int, Pose], kinematics: Kinematics) -> None:
        for side, (role, leg) in enumerate(zip(FEET, self._anatomy.legs, strict=True)):
            if role in placed:
                self._footprints.pop(side, None)
            elif side not in self._footprints:
                self._footprints[side] = flat_on_floor(self._anatomy, side, kinematics.pose(leg.end))
            ankle = placed.get(role) or self._footprints[side]
            goals.poses.append(Goal(ROLES[role], leg.end, ankle, Priority(Level.CONTACT)))
            if stands_flat(self._anatomy, side, ankle):
                goals.contacts[side] = ankle
        self._standing.add_goals(goals)
        if goals.contacts:
            goals.floor += [points for part, points in self._flesh.items() if not part.endswith("hand")]

    def _foot(self, goals: Goals, body: Body, ankle: Pose, side: int, hip: Vector, needs_floor: bool) -> Pose:
        """Gives the ankle. With `needs_floor`, a constraint keeps the sole above the floor."""
        role, planter, priorities = FEET[side], self._feet[side], self._humanoid.priorities
        tracked = body.tracked[role]
        if self._humanoid.is_human:
            ankle = planter.within_reach(ankle, hip, self._softness)
            if body.exact and tracked:
                ankle = ankle.toward(body.poses[role], tracked) if tracked < 1 else body.poses[role]
        if planter.is_planted:
            goals.contacts[side] = ankle
        ball = Pose(ankle.position + ankle.rotation.dot(planter.ball), ankle.rotation)
        priority = priorities.planted_foot if planter.is_planted else priorities.lifted_foot
        if needs_floor:
            sole = FloorPoints(self._anatomy.legs[side].end, self._anatomy.soles[side].outline, planter.lift)
            goals.floor.append(sole)
            priority = on_its_sole(priority)
        goals.poses.append(Goal(ROLES[role], self._balls[side], ball, priority))
        return ankle

    def _trunk(self, body: Body) -> list[Goal]:
        anatomy, table = self._anatomy, self._humanoid.priorities
        is_supple = self._humanoid.is_human or len(anatomy.spine_joints) > 3  # more than a robot's waist
        pairs = (table.pelvis, table.chest) if is_supple else (table.stiff_pelvis, table.stiff_chest)
        parts = zip((PELVIS, CHEST), (anatomy.pelvis, anatomy.chest), pairs, strict=True)
        return [
            Goal(ROLES[role], site, body.poses[role], estimated.toward(tracked, body.tracked[role]))
            for role, site, (estimated, tracked) in parts
        ]
