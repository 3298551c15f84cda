"""Finds which link is which body part, from the tree's shape with names only as a hint."""

import numpy as np

from ik_node.errors import SettingsError, unknown
from ik_node.geometry import rotations
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import ORIGIN, UP, Rotation, across, cross, length, unit
from ik_node.model.anatomy import ARM, DIRECTIONS, LEG, PARTS, Anatomy, AnatomySettings, PartSettings
from ik_node.model.branches import Branches, Pair
from ik_node.model.facing import guess_forward, joint_points, upright_turn
from ik_node.model.large_kinematics import kinematics_at_zero
from ik_node.model.limb import Limb, LimbLayout, site_at
from ik_node.model.roles import OUTWARD, SIDES
from ik_node.model.soles import Sole, find_sole
from ik_node.model.tree import BASE_BODY, Site, Tree, joint_moving

_LEAST_SPLAY = 0.2  # radians; a person's knee axis slopes by less


def find_anatomy(tree: Tree, settings: AnatomySettings) -> Anatomy | None:
    """Finds the trunk, head, limbs and soles at the URDF's zero pose. None for a model that is no humanoid."""
    for names, known, kind in ((settings.parts, PARTS, "body part"), (settings.soles, SIDES, "sole")):
        for name in set(names) - set(known):
            raise SettingsError(unknown(kind, name, known))
    return _Finder(tree, settings).anatomy()


class _Finder:
    def __init__(self, tree: Tree, settings: AnatomySettings) -> None:
        self._tree = tree
        self._settings = settings
        self._links = {part: tree.site(chosen.link).link for part, chosen in settings.parts.items() if chosen.link}
        self._upright = upright_turn(tree)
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
        arms, legs = self._layouts(arm_pair, facing, ARM), self._layouts(leg_pair, facing, LEG)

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
        forward, why = guess_forward(self._tree, self._kinematics, arms, legs)
        if self._settings.forward != "auto":
            forward = self._upright @ DIRECTIONS[self._settings.forward]
            if forward @ UP:
                raise SettingsError(
                    f"setting model.anatomy.forward cannot be {self._settings.forward}, which is upright"
                )
        elif why:
            shares = zip("xyz", forward @ self._upright, UP @ self._upright, strict=True)
            level = ", ".join(f"{axis} = {share + 0:.2f}" for axis, share, is_up in shares if not is_up)
            self._doubt(f"forward is taken as {level} in the base link, but {why}", "forward")
        return np.column_stack([forward, cross(UP, forward), UP])

    def _layouts(self, pair: Pair | None, facing: Rotation, names: dict[str, str]) -> list[LimbLayout]:
        if pair is None:
            return []
        layouts, chains = [], pair.chains[:: 1 if pair.sideways @ facing[:, 1] > 0 else -1]
        for side, chain, twin in zip(SIDES, chains, chains[::-1], strict=True):
            given = {place: link for place, name in names.items() if (link := self._links.get(f"{side}_{name}"))}
            points = joint_points(self._kinematics, chain, twin, facing[:, 0])
            layouts.append(LimbLayout(self._tree, self._kinematics, points, given, facing[:, 0]))
        ends, limb = [f"{side}_{names['end']}" for side in SIDES], layouts[0].chain
        hinge = limb.index(max(layouts[0].middle_bodies))  # from two joints after it, a fork is the hand's own
        forks = [body for place, body in enumerate(limb[: hinge + 2]) if self._branches.forks(limb[: place + 1])]
        if forks and not self._links.keys() >= set(ends):
            fork, end = (self._tree.joint_of(body).child for body in (forks[0], limb[-1]))
            self._doubt(f"a limb forks at {fork!r}, and is taken to end at {end!r}", *(f"parts.{n}.link" for n in ends))
        return layouts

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
                middle = (joint.lower + joint.upper) / 2
                hand = rotations.from_rotation_vector(-self._kinematics.axis(body) * middle) @ hand
        return self._limb(layout, upper, hand, flexion, [f"{SIDES[side]}_{name}" for name in ARM.values()])

    def _leg(self, layout: LimbLayout, side: int, facing: Rotation) -> Limb:
        flexion = layout.flexion_by_range() or (1.0 if layout.bends_toward() @ facing[:, 0] <= 0 else -1.0)
        z = unit(layout.root - layout.middle)
        y = flexion * unit(across(layout.axis, z))
        thigh = np.column_stack([cross(y, z), y, z])
        foot = self._foot_frame(layout, facing, thigh)
        return self._limb(layout, thigh, foot, flexion, [f"{SIDES[side]}_{name}" for name in LEG.values()])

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
