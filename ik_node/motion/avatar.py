"""The avatar behaviour: follow the operator wherever they go."""

import numpy as np

from ik_node.body.body import Body
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector
from ik_node.geometry.smoothing import clamp, ease, spring
from ik_node.model.kinematics import Kinematics
from ik_node.model.roles import CHEST, FEET, PELVIS, ROLES
from ik_node.motion.figure import END_WEIGHT, Figure
from ik_node.motion.plan import Plan
from ik_node.motion.planting import PlantedFoot
from ik_node.motion.standing import Poise, base_under_targets, flat_on_floor, touches_floor
from ik_node.solver.constraints.floor import Floor, FloorPoints
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, RelativePositionTask
from ik_node.solver.tasks.task import Level, Task

# Weights within the shape level: estimated, and then tracked.
_PELVIS_POSITION, _PELVIS_ORIENTATION = (0.8, 1.0), (0.15, 0.3)
_CHEST_ORIENTATION = (0.12, 0.3)
_HAND_WEIGHT = 1.0
_SWAY_HALF_LIFE = 0.2
# These are in leg lengths.
_SWAY = 0.08  # how far a standing person's centre of mass strays from the line between the feet
_SEATED = 0.25  # further than this, something else must be bearing the weight
_LOW_HIPS = 0.75  # below which more than the feet may touch the floor
_FLESH = {"knee": 0.05, "elbow": 0.04, "hand": 0.02, "pelvis": 0.09, "chest": 0.08, "head": 0.07}


class AvatarBehaviour:
    def __init__(self, figure: Figure) -> None:
        self._figure, self._anatomy = figure, figure.anatomy
        self._poise = Poise(figure)
        legs, soles, size = self._anatomy.legs, self._anatomy.soles, figure.shape.leg
        self._feet = [PlantedFoot(sole, leg.length) for leg, sole in zip(legs, soles, strict=True)]
        self._soles = [FloorPoints(leg.end, sole.outline) for leg, sole in zip(legs, soles, strict=True)]
        # A foot is held by its ball, so that the heel can rise when the leg runs out of length.
        self._balls = [leg.end.moved(Pose(foot.ball)) for leg, foot in zip(legs, self._feet, strict=True)]
        self._sway = self._sway_rate = 0j  # on the floor, as x + iy
        self._flesh = {
            part: FloorPoints(site, np.zeros((1, 3)), size * radius)
            for part, site in self._anatomy.parts().items()
            if (radius := _FLESH.get(part.rpartition("_")[2]))
        }
        self._standing: dict[int, Pose] = {}  # where feet stay when there is no operator

    def start(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics) -> Pose:
        self._standing = {}
        if body is None:
            return base_under_targets(self._anatomy, placed, kinematics)
        return body.poses[PELVIS] @ kinematics.pose(self._anatomy.pelvis).inverse() @ kinematics.configuration.base

    def plan(self, body: Body | None, placed: dict[int, Pose], kinematics: Kinematics, dt: float) -> Plan:
        if body is None:
            return self._stand(placed, kinematics)
        figure, plan, body = self._figure, Plan(), self._balanced(body, kinematics, dt)
        floor, is_low = [], body.poses[PELVIS].position[2] < _LOW_HIPS * figure.shape.leg
        for side, role in enumerate(FEET):
            hip = figure.hip(body, side)
            ankle = placed.get(role) or self._foot(body, side, hip, plan, dt)
            plan.tasks.append(figure.thigh(body, side, ankle.position - hip))
            is_exact = role in placed or (body.exact and figure.is_human and body.tracked[role] == 1)
            # A person's ankle can do whatever is asked of it while they stand, and what is asked is above the floor.
            floor += [] if is_exact or (figure.is_human and not is_low) else [self._soles[side]]
        plan.tasks += [*self._trunk(body, placed), figure.posture]
        if figure.is_human:
            plan.tasks += figure.head_and_arms_in_world(body, placed)
        else:
            gesture = figure.head_and_arms_from_chest(body, placed, kinematics, dt)
            for task in gesture:  # above the trunk, a hand that is blocked by a hip would shake it
                if isinstance(task, RelativePositionTask):
                    task.level, task.weights = Level.SHAPE, _HAND_WEIGHT
            plan.tasks += gesture
        if is_low:
            exact = {ROLES[role] for role in range(len(ROLES)) if role in placed or (body.exact and body.tracked[role])}
            floor += [points for part, points in self._flesh.items() if part not in exact]
        plan.constraints += [Floor(floor)] if floor else []
        return plan

    def _stand(self, placed: dict[int, Pose], kinematics: Kinematics) -> Plan:
        plan = Plan()
        for side, (role, leg) in enumerate(zip(FEET, self._anatomy.legs, strict=True)):
            if role in placed:
                self._standing.pop(side, None)
            elif side not in self._standing:
                self._standing[side] = flat_on_floor(self._anatomy, side, kinematics.pose(leg.end))
            ankle = placed.get(role) or self._standing[side]
            if role not in placed:
                plan.tasks.append(PoseTask(leg.end, ankle, name=ROLES[role], level=Level.CONTACT))
            if touches_floor(self._anatomy, side, ankle):
                plan.contacts[side] = ankle
        plan.tasks += self._poise.tasks(plan.contacts)
        if plan.contacts:
            plan.constraints.append(
                Floor([points for part, points in self._flesh.items() if not part.endswith("hand")])
            )
        return plan

    def _foot(self, body: Body, side: int, hip: Vector, plan: Plan, dt: float) -> Pose:
        role, planter = FEET[side], self._feet[side]
        tracked, name = body.tracked[role], ROLES[role]
        ankle = planter.update(body.poses[role], body.contacts[side], tracked, self._feet[1 - side].is_planted, dt)
        if self._figure.is_human:
            ankle = planter.within_reach(ankle, hip)
            if body.exact and tracked:
                ankle = ankle.toward(body.poses[role], tracked) if tracked < 1 else body.poses[role]
        if planter.is_planted:
            plan.contacts[side] = ankle
        level = Level.CONTACT if planter.is_planted else Level.REACH
        ball = Pose(ankle.position + ankle.rotation.dot(planter.ball), ankle.rotation)
        plan.tasks.append(PoseTask(self._balls[side], ball, 1.0, END_WEIGHT, Level.SHAPE, name=name, level=level))
        return ankle

    def _trunk(self, body: Body, placed: dict[int, Pose]) -> list[Task]:
        anatomy, tasks = self._anatomy, list[Task]()
        is_supple = self._figure.is_human or len(anatomy.spine_joints) > 3  # more than a robot's waist
        if PELVIS not in placed:
            position, turn = (
                _by_tracking(pair, body.tracked[PELVIS]) for pair in (_PELVIS_POSITION, _PELVIS_ORIENTATION)
            )
            # Without a spine to bend, the pelvis tilts with the chest and keeps only its heading.
            tilt = turn if is_supple else 0.3 * turn
            tasks.append(
                PoseTask(
                    anatomy.pelvis, body.poses[PELVIS], position, (tilt, tilt, turn), name="pelvis", level=Level.SHAPE
                )
            )
        if CHEST not in placed:
            turn = _by_tracking(_CHEST_ORIENTATION, body.tracked[CHEST])
            if is_supple:
                tasks.append(
                    OrientationTask(anatomy.chest, body.poses[CHEST].rotation, turn, name="chest", level=Level.SHAPE)
                )
            else:
                tasks.append(
                    PoseTask(anatomy.chest, body.poses[CHEST], (0.3, 0.3, 1.0), turn, name="chest", level=Level.SHAPE)
                )
        return tasks

    def _balanced(self, body: Body, kinematics: Kinematics, dt: float) -> Body:
        """Draws an untracked pelvis back over planted feet. It gives way to someone who is sitting."""
        pull, leg, tracked = 0j, self._figure.shape.leg, body.tracked[PELVIS]
        if tracked < 1 and self._figure.model.tree.mass and self._feet[0].is_planted and self._feet[1].is_planted:
            left, right = self._feet[0].centre, self._feet[1].centre
            line, astray = left - right or 1e-9, complex(*kinematics.centre_of_mass().tolist()[:2]) - right
            astray -= line * clamp((astray / line).real, 0, 1)
            if (distance := abs(astray) / leg) > _SWAY:
                pull = astray * (_SWAY / distance - 1) * ease(distance, _SEATED, _SEATED / 2) * (1 - tracked)
        offset, self._sway_rate = spring(self._sway - pull, self._sway_rate, _SWAY_HALF_LIFE, dt)
        self._sway = pull + offset
        poses, (position, rotation) = list(body.poses), body.poses[PELVIS]
        poses[PELVIS] = Pose(position + np.array((self._sway.real, self._sway.imag, 0.0)), rotation)
        return body._replace(poses=poses)


def _by_tracking(weights: tuple[float, float], tracked: float) -> float:
    return weights[0] + tracked * (weights[1] - weights[0])
