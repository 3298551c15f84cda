"""Which link is which body part, found from the tree's shape with names only as a hint."""

import re
from dataclasses import dataclass

import numpy as np

from ik_node.errors import SettingsError, unknown
from ik_node.geometry import rotations
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, LEFT, ORIGIN, UP, Rotation, Vector, across, cross, length, unit
from ik_node.model.branches import Branches, Chain, Pair, has_named_legs
from ik_node.model.large_kinematics import kinematics_at_zero
from ik_node.model.limb import Limb, LimbLayout, site_at
from ik_node.model.roles import OUTWARD, SIDES
from ik_node.model.soles import Sole, find_sole
from ik_node.model.tree import BASE_BODY, Site, Tree, joint_moving
from ik_node.schema import ANGLE, setting

_PARALLEL = 0.99  # a cosine
_LEAST_VOTE = 0.5  # an elbow's; with a smaller lead, the weakest clue decided which way is forward
_LEAST_SPLAY = 0.2  # radians; a person's knee axis slopes by less
_ARM = {"root": "shoulder", "middle": "elbow", "end": "hand"}
_LEG = {"root": "hip", "middle": "knee", "end": "foot"}
PARTS = ("pelvis", "chest", "head", *(f"{side}_{part}" for side in SIDES for part in (*_ARM.values(), *_LEG.values())))
_DIRECTIONS = {"+x": FORWARD, "-x": -FORWARD, "+y": LEFT, "-y": -LEFT, "+z": UP, "-z": -UP}
_QUARTER_TURNS = (ORIGIN, FORWARD, -FORWARD, LEFT, -LEFT, 2 * FORWARD)  # which bring each axis up
_UPRIGHTS = [rotations.from_rotation_vector(np.pi / 2 * turn).round() for turn in _QUARTER_TURNS]
_SIDE_WORDS = tuple(
    re.compile(rf"(?i:{side}|(^|[_.\- ]){side[0]}($|[_.\- \d]))|^{side[0].upper()}[A-Z][a-z]") for side in SIDES
)


@dataclass(frozen=True)
class PartSettings:
    """The `model.anatomy.parts.NAME.*` settings, which correct one body part."""

    link: str = setting("", "The link that is this part. NAME is a part as `ik-node inspect` lists them.")
    offset: tuple[float, ...] = setting(
        (0, 0, 0), "Move the part's point: forward, left, up in a T-pose.", within=(-5, 5), lengths=(3,)
    )
    turn: tuple[float, ...] = setting(
        (0, 0, 0), "Turn the part's T-pose frame: roll, pitch, yaw.", within=ANGLE, lengths=(3,)
    )


@dataclass(frozen=True)
class AnatomySettings:
    """The `model.anatomy.*` settings, for a model whose body parts are found wrongly."""

    forward: str = setting("auto", "The way that the root link faces.", choices=("auto", *_DIRECTIONS))
    parts: dict[str, PartSettings] = setting({}, "")
    soles: dict[str, tuple[float, ...]] = setting(
        {},
        "The `left` or `right` sole's corners, as x, y, z, x, ... in the foot link.",
        within=(-5, 5),
        lengths=range(9, 49, 3),
    )


@dataclass(frozen=True)
class Anatomy:
    """A humanoid's parts. Limbs and soles are (left, right), or empty where the model has none."""

    facing: Rotation  # forward, left and up, as columns in the base link's frame
    pelvis: Site  # between the hips
    chest: Site  # between the shoulders
    head: Site | None
    arms: tuple[Limb, ...]
    legs: tuple[Limb, ...]
    soles: tuple[Sole, ...]
    spine_joints: tuple[int, ...]
    neck_joints: tuple[int, ...]
    doubts: tuple[str, ...]  # what was only guessed, each with the setting that decides it

    @property
    def spare_joints(self) -> list[int]:
        """The joints of its elbows and knees other than their hinges."""
        return [joint for limb in self.arms + self.legs for joint in limb.middle_joints if joint != limb.hinge]

    def parts(self) -> dict[str, Site]:
        """The site of each part that the model has, by its name in `PARTS`."""
        parts = {"pelvis": self.pelvis, "chest": self.chest} | ({"head": self.head} if self.head else {})
        for limbs, names in ((self.arms, _ARM), (self.legs, _LEG)):
            for side, limb in zip(SIDES, limbs, strict=False):
                parts |= {f"{side}_{name}": getattr(limb, place) for place, name in names.items()}
        return parts


def find_anatomy(tree: Tree, settings: AnatomySettings) -> Anatomy | None:
    """Finds the trunk, head, limbs and soles at the URDF's zero pose. None for a model that is no humanoid."""
    for names, known, kind in ((settings.parts, PARTS, "body part"), (settings.soles, SIDES, "sole")):
        for name in set(names) - set(known):
            raise SettingsError(unknown(kind, name, known))
    return _Finder(tree, settings).anatomy()


def _upright(tree: Tree) -> Rotation:
    """The turn of the base link that stands the model up. Those made from motion capture often have y up.

    Up is the link's axis that the file draws highest, unless it is plain that the model stands along another.
    """
    drawn_up = tree.description.root_pose.rotation[2]
    drawn, *others = sorted(_UPRIGHTS, key=lambda turn: -float(turn[2] @ drawn_up))
    if not has_named_legs(tree) or all(Branches(tree, kinematics_at_zero(tree, drawn)).arms_and_legs()):
        return drawn
    return next((turn for turn in others if Branches(tree, kinematics_at_zero(tree, turn)).plainly_stands()), drawn)


class _Finder:
    def __init__(self, tree: Tree, settings: AnatomySettings) -> None:
        self._tree, self._settings = tree, settings
        self._links = {part: tree.site(chosen.link).link for part, chosen in settings.parts.items() if chosen.link}
        self._upright = _upright(tree)
        # The URDF's own zero, not the user's locks: a locked waist must not turn the chest's frame.
        self._kinematics = kinematics_at_zero(tree, self._upright)
        self._branches = Branches(tree, self._kinematics)
        self._doubts: list[str] = []

    def anatomy(self) -> Anatomy | None:
        found_arms, found_legs = self._branches.arms_and_legs()
        arm_pair, leg_pair = self._given_pair("hand") or found_arms, self._given_pair("foot") or found_legs
        if arm_pair is None and leg_pair is None:
            return None
        facing = self._facing(arm_pair, leg_pair)
        arms, legs = self._layouts(arm_pair, facing, _ARM), self._layouts(leg_pair, facing, _LEG)

        chest_body = self._tree.parent((arms or legs)[0].chain[0])
        pelvis_body = self._tree.parent(legs[0].chain[0]) if legs else BASE_BODY
        shoulders = np.mean([limb.root for limb in arms or legs], 0)
        hips = np.mean([limb.root for limb in legs], 0) if legs else shoulders * [1, 1, 0]
        pelvis = self._trunk_site("pelvis", pelvis_body, Pose(hips, facing))
        chest = self._trunk_site("chest", chest_body, Pose(shoulders, facing))
        head = self._head(chest, [limb.chain for limb in arms + legs], facing)

        spine, neck = self._joints_between(pelvis, chest), self._joints_between(chest, head or chest)
        leg_limbs = tuple(self._leg(layout, side, facing) for side, layout in enumerate(legs))
        arm_limbs = tuple(self._arm(layout, side, facing) for side, layout in enumerate(arms))
        soles = tuple(map(self._sole, leg_limbs, SIDES))
        guessed = [f"soles.{side}" for side, sole in zip(SIDES, soles, strict=False) if sole.is_guess]
        if guessed and not self._tree.description.missing_collision_meshes:  # those have a warning of their own
            self._doubt("a foot has no shapes, so its sole is a guess", *guessed)
        in_base = self._upright.T @ facing
        return Anatomy(in_base, pelvis, chest, head, arm_limbs, leg_limbs, soles, spine, neck, tuple(self._doubts))

    def _doubt(self, what: str, *settings: str) -> None:
        self._doubts.append(f"{what}; set {' and '.join(f'model.anatomy.{name}' for name in settings)}")

    def _given_pair(self, part: str) -> Pair | None:
        links = [self._links.get(f"{side}_{part}") for side in SIDES]
        if not (links[0] and links[1]):
            return None
        pair = self._branches.pair_ending_at(self._tree.site(links[0]).body, self._tree.site(links[1]).body)
        if pair is None:
            raise SettingsError(f"links {links[0]!r} and {links[1]!r} are not the ends of two jointed limbs")
        return pair

    def _facing(self, arms: Pair | None, legs: Pair | None) -> Rotation:
        """The limbs give the left-right line. Which way along it is left is put to a vote."""
        pairs = [pair for pair in (legs, arms) if pair]
        ahead = cross(self._mirror_normal(pairs[0]), UP)
        square = [axis for axis in _DIRECTIONS.values() if axis @ ahead > _PARALLEL]
        ahead = square[0] if square else ahead
        votes = 0.75 * float(ahead @ FORWARD)  # the ROS convention
        for pair in pairs:
            one, other = map(self._named_left, pair.chains)  # a prefix on both, such as `r2_`, cancels
            votes += 0.6 * np.sign(one - other) * np.sign(pair.sideways @ cross(UP, ahead))
            limb = LimbLayout(self._tree, self._kinematics, self._joint_points(*pair.chains, ahead), {}, ahead)
            bend = limb.flexion_by_range() * float(limb.bends_toward() @ ahead)
            votes += -1.5 * bend if pair is legs else 0.5 * bend  # knees bend back, elbows forward
        forward = ahead if votes >= 0 else -ahead
        if self._settings.forward != "auto":
            forward = self._upright @ _DIRECTIONS[self._settings.forward]
            if forward @ UP:
                raise SettingsError(
                    f"setting model.anatomy.forward cannot be {self._settings.forward}, which is upright"
                )
        elif abs(votes) < _LEAST_VOTE or not square:
            why = "the opposite way is about as likely" if square else "that is no axis of it"
            shares = zip("xyz", forward @ self._upright, UP @ self._upright, strict=True)
            level = ", ".join(f"{axis} = {share + 0:.2f}" for axis, share, is_up in shares if not is_up)
            self._doubt(f"forward is taken as {level} in the base link, but {why}", "forward")
        return np.column_stack([forward, cross(UP, forward), UP])

    def _named_left(self, chain: Chain) -> int:
        names = [self._tree.joint_of(body).child for body in chain]
        left, right = (sum(bool(words.search(name)) for name in names) for words in _SIDE_WORDS)
        return left - right

    def _mirror_normal(self, pair: Pair) -> Vector:
        """The level direction across which the limbs' axes are mirrored. A joint's origin is anywhere on its axis.

        Mirrored axes have headings a + b = 2 n, up to half turns. So 2 (a + b) = 4 n, and the origins pick the quarter.
        """
        heading = np.arctan2(pair.sideways[1], pair.sideways[0])
        one, other = ([complex(*self._axis(body)[:2]) for body in chain] for chain in pair.chains)
        total = sum((a * b) ** 2 for a, b in zip(one, other, strict=False)) * np.exp(-4j * heading)
        return rotations.from_heading(heading + np.angle(total + 1e-6) / 4)[:, 0]  # upright axes say nothing

    def _axis(self, body: int) -> Vector:
        return np.asarray(self._kinematics.body_pose(body).rotation @ self._tree.joint_of(body).axis)

    def _layouts(self, pair: Pair | None, facing: Rotation, names: dict[str, str]) -> list[LimbLayout]:
        if pair is None:
            return []
        layouts, chains = [], pair.chains[:: 1 if pair.sideways @ facing[:, 1] > 0 else -1]
        for side, chain, twin in zip(SIDES, chains, chains[::-1], strict=True):
            given = {place: link for place, name in names.items() if (link := self._links.get(f"{side}_{name}"))}
            points = self._joint_points(chain, twin, facing[:, 0])
            layouts.append(LimbLayout(self._tree, self._kinematics, points, given, facing[:, 0]))
        ends, limb = [f"{side}_{names['end']}" for side in SIDES], layouts[0].chain
        hinge = limb.index(max(layouts[0].middle_bodies))  # from two joints after it, a fork is the hand's own
        forks = [body for place, body in enumerate(limb[: hinge + 2]) if self._branches.forks(limb[: place + 1])]
        if forks and not self._links.keys() >= set(ends):
            fork, end = (self._tree.joint_of(body).child for body in (forks[0], limb[-1]))
            self._doubt(f"a limb forks at {fork!r}, and is taken to end at {end!r}", *(f"parts.{n}.link" for n in ends))
        return layouts

    def _joint_points(self, chain: Chain, twin: Chain, forward: Vector) -> dict[int, Vector]:
        """By body. Motors that face the same way on both sides put one origin ahead of the limb and one behind it."""
        points = {body: self._kinematics.body_pose(body).position for body in chain}
        for body, other in zip(chain, twin, strict=False):
            if min(abs(self._axis(each) @ forward) for each in (body, other)) > _PARALLEL:
                gap = self._kinematics.body_pose(other).position - points[body]
                points[body] = points[body] + forward * (gap @ forward) / 2
        return points

    def _arm(self, layout: LimbLayout, side: int, facing: Rotation) -> Limb:
        natural = facing[:, 0] - 0.3 * UP - 0.3 * OUTWARD[side] * facing[:, 1]
        flexion = layout.flexion_by_range() or (1.0 if layout.bends_toward() @ natural >= 0 else -1.0)
        # In a T-pose with the palms down, the bone lies along y and the elbow bends forward.
        y = OUTWARD[side] * unit(layout.middle - layout.root)
        z = -OUTWARD[side] * flexion * unit(across(layout.axis, y))
        upper = np.column_stack([cross(y, z), y, z])
        hand = rotations.from_rotation_vector(-layout.to_straight * layout.axis) @ upper
        for body in layout.below:
            # A forearm roll that only turns one way from zero has its neutral in the middle.
            joint = self._tree.joint_of(body)
            if joint.upper - joint.lower > 2.5 and min(joint.upper, -joint.lower) < 0.1:
                hand = rotations.from_rotation_vector(-self._axis(body) * (joint.lower + joint.upper) / 2) @ hand
        return self._limb(layout, upper, hand, flexion, [f"{SIDES[side]}_{name}" for name in _ARM.values()])

    def _leg(self, layout: LimbLayout, side: int, facing: Rotation) -> Limb:
        flexion = layout.flexion_by_range() or (1.0 if layout.bends_toward() @ facing[:, 0] <= 0 else -1.0)
        z = unit(layout.root - layout.middle)
        y = flexion * unit(across(layout.axis, z))
        thigh = np.column_stack([cross(y, z), y, z])
        foot = self._foot_frame(layout, facing, thigh)
        return self._limb(layout, thigh, foot, flexion, [f"{SIDES[side]}_{name}" for name in _LEG.values()])

    def _foot_frame(self, layout: LimbLayout, facing: Rotation, thigh: Rotation) -> Rotation:
        """Level. But where the legs are drawn apart, as in CMU's skeleton, a foot may lean with its leg."""
        splay = np.arcsin(thigh[2, 1])
        leaning = rotations.from_rotation_vector(splay * facing[:, 0]) @ facing
        points = self._kinematics.body_pose(layout.end_body).apply(self._tree.surface(layout.end_body))
        if abs(splay) < _LEAST_SPLAY or not len(points):
            return facing
        return min(facing, leaning, key=lambda frame: float(np.ptp(points @ frame[:, 2])))  # a foot is thinnest upward

    def _limb(self, layout: LimbLayout, upper: Rotation, end: Rotation, flexion: float, parts: list[str]) -> Limb:
        root = self._adjusted(parts[0], layout.site(layout.root_body, Pose(layout.root, upper)))
        middle = self._adjusted(
            parts[1], layout.site(self._tree.parent(layout.middle_bodies[0]), Pose(layout.middle, upper))
        )
        tip = self._adjusted(parts[2], layout.site(layout.end_body, Pose(layout.end, end)))
        points = [self._kinematics.pose(site).position for site in (root, middle, tip)]
        bones = length(points[1] - points[0]), length(points[2] - points[1])
        groups = layout.chain, layout.collar, layout.middle_bodies
        joints, collar, bend = (tuple(map(joint_moving, bodies)) for bodies in groups)
        return Limb(
            root, middle, tip, *bones, joints, collar, bend, joint_moving(layout.hinge), layout.straight, flexion
        )

    def _head(self, chest: Site, limbs: list[list[int]], facing: Rotation) -> Site | None:
        if "head" in self._links:
            body = self._tree.site(self._links["head"]).body
        elif neck := self._branches.neck(chest.body, limbs, self._kinematics.pose(chest).position[2]):
            body = neck[-1]
            if not self._branches.is_named_neck(neck):
                link = self._tree.joint_of(body).child
                self._doubt(f"{link!r} is taken as the head only because it is highest", "parts.head.link")
        else:
            return None
        return self._trunk_site("head", body, Pose(self._kinematics.body_pose(body).position, facing))

    def _trunk_site(self, part: str, body: int, pose: Pose) -> Site:
        links = self._tree.links_of(body)
        heaviest = max(links, key=lambda link: self._tree.description.links[link].mass)
        return self._adjusted(part, site_at(self._tree, self._kinematics, self._links.get(part, heaviest), pose))

    def _adjusted(self, part: str, site: Site) -> Site:
        chosen = self._settings.parts.get(part, PartSettings())
        return site.moved(Pose(ORIGIN + chosen.offset, rotations.from_roll_pitch_yaw(*chosen.turn)))

    def _sole(self, leg: Limb, side: str) -> Sole:
        if side not in self._settings.soles:
            return find_sole(self._tree, self._kinematics, leg)
        link = self._tree.site(self._links.get(f"{side}_foot", leg.end.link))
        in_foot = self._kinematics.pose(leg.end).inverse() @ self._kinematics.pose(link)
        outline = in_foot.apply(np.reshape(self._settings.soles[side], (-1, 3)))
        if np.linalg.matrix_rank(outline[1:, :2] - outline[0, :2], tol=1e-4) < 2:
            raise SettingsError(f"setting anatomy.soles.{side} has no area: its corners lie on one line")
        return Sole(outline, "the settings")

    def _joints_between(self, first: Site, second: Site) -> tuple[int, ...]:
        bodies = set(self._tree.ancestry(first.body)) ^ set(self._tree.ancestry(second.body))
        return tuple(map(joint_moving, sorted(bodies)))
