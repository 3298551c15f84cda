"""One named chain of a rig: from its targets and its blend to tasks."""

from collections.abc import Mapping, Set

import numpy as np

from ik_node.errors import SettingsError
from ik_node.frame import RIG_PREFIX
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import across, from_rotation_vector, length, slerp, unit
from ik_node.geometry.smoothing import smoothstep
from ik_node.goals import Goals, Owner
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import Site, joint_moving
from ik_node.rig.bones import Bones
from ik_node.rig.foot_roll import FootRoll
from ik_node.rig.layer import Layer
from ik_node.rig.settings import ChainSettings
from ik_node.rig.shapes import SHAPES, Request, Shape, limb_root, middle_of
from ik_node.rig.target import RigTarget
from ik_node.solver.tasks.aim import AimTask
from ik_node.solver.tasks.chained import ChainedTask, SiteTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, PositionTask
from ik_node.solver.tasks.task import HINT

_BONE_WEIGHT = 0.05  # per radian of a bone, against a metre of a point
_FEWEST_BONES = {"whole_body": 0, "aim": 0, "two_bone": 2}
_ORIENTED = ("whole_body", "two_bone")  # the others place only the end's point


class RigChain:
    """Turns the chain's targets into goals, blended with the authored motion by its weight."""

    def __init__(self, model: Model, name: str, settings: ChainSettings, fade: float) -> None:
        self._model = model
        self.name = name
        self._fade = fade
        if not settings.end or (len(settings.end) > 1 and settings.solver != "fabrik"):
            raise SettingsError(f"rig.chains.{name}.end must name one link, or several under fabrik")
        self.ends = [model.site(link).moved(Pose(np.array(settings.offset, float))) for link in settings.end]
        self.bones = bones = Bones(model, self.ends, settings.length)
        self.is_whole = settings.solver == "whole_body" and not settings.length
        if len(bones.bones) < _FEWEST_BONES.get(settings.solver, 1) or not (bones.joints or self.is_whole):
            raise SettingsError(
                f"rig.chains.{name} has {len(bones.bones)} bones, which is too few for {settings.solver}"
            )
        if settings.shares and settings.solver != "aim" and len(settings.shares) != len(bones.bones):
            raise SettingsError(f"rig.chains.{name}.shares needs one for each of its {len(bones.bones)} bones")
        self._columns = (
            1.0 if self.is_whole else np.isin(np.arange(6 + len(model.joint_names)), np.add(bones.joints, 6)) * 1.0
        )
        count = settings.controls if settings.solver == "spline" else len(self.ends)
        self._targets = [name] if count == 1 else [f"{name}_{number + 1}" for number in range(count)]
        poles = [f"{name}_pole"] if settings.solver in _ORIENTED and len(bones.bones) > 1 else []
        self.controls = {each: RigTarget(fade) for each in self._targets + poles}
        self._now, self._authored = (model.kinematics(model.neutral()) for _ in range(2))
        self._last: list[Pose] = []  # in the world, for fading out after a release
        self.settings = settings
        self._weight = 0.0
        self._roll = self._checked(settings)
        self._blending, self._progress = (0.0, 0.0), 1.0  # from and to
        self._fixed: dict[int, float] = {}  # the positions of the joints that it sets outright

    @property
    def is_active(self) -> bool:
        """Whether it has any say in the pose."""
        return self._weight > 0

    def configure(self, settings: ChainSettings, kinematics: Kinematics, layer: Layer) -> None:
        """Take new settings while it runs, without a jump."""
        before, self._roll = self.settings, self._checked(settings)
        change = self._parent_pose(settings, kinematics).inverse() @ self._parent_pose(before, kinematics)
        for control in self.controls.values() if settings.parent != before.parent and not settings.relative else ():
            if control.pose:
                control.keep(change @ control.pose)
        self.settings = settings
        if settings.snap and (before.blend, settings.blend) == (1, 0):
            layer.snap(self.bones.joints, kinematics.configuration.positions)
            self._weight, self._blending = 0.0, (0.0, 0.0)
        elif settings.snap and (before.blend, settings.blend) == (0, 1):
            self._snap_targets(kinematics)
            self._weight, self._blending = 1.0, (1.0, 1.0)

    def update(self, poses: Mapping[str, Pose], dt: float, is_first: bool, held: Set[int]) -> None:
        """A chain whose end is among the `held` bodies gives way to the hold."""
        for name, control in self.controls.items():
            control.update(poses.get(name), dt)
        goal = self.settings.blend * all(self.controls[name].pose for name in self._targets)
        goal *= held.isdisjoint(end.body for end in self.ends)
        if goal != self._blending[1]:
            self._blending, self._progress = (self._weight, goal), 0.0
        self._progress = 1.0 if is_first else self._progress + dt / self._fade
        self._weight = goal + (self._blending[0] - goal) * (1 - smoothstep(self._progress))

    def add_goals(self, goals: Goals, expected: Configuration, layer: Layer) -> dict[str, Pose]:
        """`expected` is where the model will be without it. Gives where it wants its end links."""
        self._fixed = self._authored_sliders(layer)
        placed = self._add_tasks(goals, expected, layer) if self.is_active else {}
        goals.fixed |= self._fixed
        return placed

    def _add_tasks(self, goals: Goals, expected: Configuration, layer: Layer) -> dict[str, Pose]:
        settings, share, now = self.settings, self._weight, self._now.at(_with(expected, self._fixed))
        own = {joint: layer.configuration.positions[joint] for joint in self.bones.joints} | self._fixed
        authored = layer.kinematics if self.is_whole else self._authored.at(_with(expected, own))
        parent = self._parent_pose(settings, now)
        targets, pole = self._wanted(parent, authored)
        shape = SHAPES[settings.solver](Request(settings, self.bones, now, authored, targets, pole and pole.position))
        self._stretch(shape, share, now)
        is_carried = settings.parent and share == 1 and not settings.relative
        carrier = (self._model.site(settings.parent), parent.inverse()) if is_carried else None
        ends = zip(self.ends, targets if settings.solver == "aim" else shape.ends, strict=False)
        reaching = [self._reaching(site, end, authored, share, settings.level + shape.must_flip) for site, end in ends]
        for task in (*reaching, *self._fitting(shape, authored, share)):
            goals.tasks.append(ChainedTask(task, self._columns, carrier, level=task.level, tolerance=HINT))
        for site, name, target in zip(self.ends[::-1], self._targets[::-1], targets[::-1], strict=False):
            watched = self._reaching(site, target, authored, share, settings.level)
            goals.tasks.append(ChainedTask(watched, 0.0, carrier, True, name=RIG_PREFIX + name, level=settings.level))
        goals.claims += [(end.body, Owner.CHAIN) for end in self.ends]
        goals.claims += [] if self.is_whole else [(body, Owner.TARGET) for body in self.bones.bodies]
        return {t.site.link: t.target @ t.site.offset.inverse() for t in reaching if isinstance(t, PoseTask)}

    def _fitting(self, shape: Shape, authored: Kinematics, share: float) -> list[SiteTask]:
        settings, bones, tasks = self.settings, self.bones, list[SiteTask]()
        level = settings.level + (not shape.must_flip)
        for point, position in shape.points.items():
            start = authored.pose(bones.sites[point]).position
            tasks.append(PositionTask(bones.sites[point], start + share * (position - start), level=level))
        for bone, rotation in shape.rotations.items():
            site = self._model.site(self._model.tree.joint_of(bones.bones[bone].body).child)
            tasks.append(
                OrientationTask(site, slerp(authored.pose(site).rotation, rotation, share), _BONE_WEIGHT, level=level)
            )
        return tasks

    def _reaching(self, site: Site, target: Pose, authored: Kinematics, share: float, level: int) -> SiteTask:
        settings, start = self.settings, authored.pose(site)
        if settings.solver == "aim":
            forward = np.array(settings.forward, float)
            ahead = start.apply(forward * length(target.position - start.position) / length(forward))
            return AimTask(site, forward, ahead + share * (target.position - ahead), level=level)
        weights = settings.position_weights, settings.orientation_weights if settings.solver in _ORIENTED else 0.0
        # A contact keeps its orientation too. A reach gives that up first.
        return PoseTask(site, start.toward(target, share), *weights, settings.level + (settings.level > 1), level=level)

    def _wanted(self, parent: Pose, authored: Kinematics) -> tuple[list[Pose], Pose | None]:
        given = [pose for name in self._targets if (pose := self.controls[name].pose)]
        if len(given) == len(self._targets):
            self._last = [parent @ pose for pose in given]
            if self.settings.relative:
                starts = self._anchors(authored)
                self._last = [
                    Pose(
                        start.position + parent.rotation @ offset.position,
                        parent.rotation @ offset.rotation @ parent.rotation.T @ start.rotation,
                    )
                    for start, offset in zip(starts, given, strict=True)
                ]
        targets = list(self._last)
        if self._roll:
            targets[0], toes = self._roll.rolled(targets[0], self.settings.roll)
            self._fixed |= toes
        pole = self.controls.get(f"{self.name}_pole")
        return targets, parent @ pole.pose if pole and pole.pose else None

    def _anchors(self, kinematics: Kinematics) -> list[Pose]:
        """Where each target would have to be to give this pose."""
        if self.settings.solver == "aim":
            return [kinematics.pose(self.ends[0]) @ Pose(np.array(self.settings.forward, float))]
        if self.settings.solver != "spline":
            return [kinematics.pose(site) for site in self.ends]
        places = np.linspace(0, len(self.bones.bones), len(self._targets) + 1).round().astype(int)[1:]
        return [Pose(point) for point in self.bones.points(kinematics)[places]]

    def _snap_targets(self, kinematics: Kinematics) -> None:
        from_world = self._parent_pose(self.settings, kinematics).inverse()
        for name, anchor in zip(self._targets, self._anchors(kinematics), strict=True):
            self.controls[name].keep(Pose() if self.settings.relative else from_world @ anchor)
        if pole := self.controls.get(f"{self.name}_pole"):
            points = self.bones.points(kinematics)
            points = points[limb_root(points, self.settings) :]
            line, middle = points[-1] - points[0], points[middle_of(points)] - points[0]
            away = from_rotation_vector(-self.settings.pole_angle * unit(line)) @ across(middle, unit(line))
            pole.keep(from_world @ Pose(points[0] + line / 2 + np.sign(self.settings.bend) * length(line) * unit(away)))

    def _authored_sliders(self, layer: Layer) -> dict[int, float]:
        """A bone keeps its length unless it is stretched. Under `whole_body`, a slider is a joint like any other."""
        authored = (layer.configuration if layer.is_given else self._model.neutral()).positions
        sliders = [
            joint_moving(bone.slider)
            for bone in self.bones.bones
            if bone.slider and self.settings.solver != "whole_body"
        ]
        return {joint: float(authored[joint]) for joint in sliders}

    def _stretch(self, shape: Shape, share: float, now: Kinematics) -> None:
        if shape.scales is not None and self.settings.stretch > 1:
            for bone, way, scale in zip(self.bones.bones, self.bones.chain(now).bones, shape.scales, strict=True):
                if bone.slider:
                    self._fixed[joint_moving(bone.slider)] += share * (scale - 1) * float(way @ now.axis(bone.slider))

    def _parent_pose(self, settings: ChainSettings, kinematics: Kinematics) -> Pose:
        return kinematics.pose(self._model.site(settings.parent)) if settings.parent else Pose()

    def _checked(self, settings: ChainSettings) -> FootRoll | None:
        if settings.parent:
            above = self._model.tree.ancestry(self._model.site(settings.parent).body)
            if moving := [
                body for body in above if body in self.bones.bodies or (self.is_whole and self._model.floating)
            ]:
                by = "the base" if moving[0] == 1 else self._model.tree.joint_of(moving[0]).name
                raise SettingsError(
                    f"chain {self.name} moves {settings.parent} by {by}, so a target on it would run away"
                )
        if settings.solver == "aim" and not any(settings.forward):
            raise SettingsError(f"rig.chains.{self.name}.forward has no direction")
        return FootRoll(self._model, self.ends[0], settings) if settings.roll or settings.sole else None


def _with(configuration: Configuration, positions: Mapping[int, float]) -> Configuration:
    q = configuration.q.copy()
    q[[7 + joint for joint in positions]] = list(positions.values())
    return Configuration(q)
