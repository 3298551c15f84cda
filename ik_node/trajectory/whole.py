"""Solves a person's whole clip for a humanoid, and says what should be written beside the motion."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.control import Phase
from ik_node.frame import Frame
from ik_node.geometry.rotations import W_FIRST, Array
from ik_node.goals import Goals
from ik_node.model.hands import hands_of
from ik_node.model.model import Model
from ik_node.model.proportions import Proportions
from ik_node.motion.grasping import Grasping
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.optimiser.optimiser import Misses, Optimiser, Rules
from ik_node.trajectory.optimiser.seed import seed_of
from ik_node.trajectory.optimiser.targets import Targets, targets_of
from ik_node.trajectory.person.contacts import FOOT_PARTS, PARTS
from ik_node.trajectory.person.drift import without_drift
from ik_node.trajectory.person.person import Person, captured, person_like
from ik_node.trajectory.scene import Scene, Support
from ik_node.trajectory.trajectory import Trajectory, continuous

_AT_ONCE = 10.0  # seconds that the fingers are given to take up their first pose
KEPT_WITHIN = 0.02  # metres from its support, beyond which a part has lost its contact


class Solved(NamedTuple):
    """A motion with a steady rate, and what is left of its targets."""

    motion: Trajectory
    misses: Misses


@dataclass(frozen=True)
class Clip:
    """A person's motion, and what goes with it."""

    person: Person
    scene: Scene = field(default_factory=Scene)
    guess: Array | None = None  # each frame's configuration, if a first pass has found one
    fingers: Mapping[int, Array] = field(default_factory=dict)  # by joint, its positions, which are not optimised


class Problem(NamedTuple):
    """A clip at a model's size, with a first guess of each frame's configuration."""

    model: Model
    targets: Targets
    guess: Array


def captured_clip(model: Model, frames: Iterable[Frame], shape: Proportions, rate: float) -> Clip:
    """At `rate` Hz, from frames that have every role at its joint centre, of a person of that `shape`."""
    grasping, rest = Grasping(model, None), rest_configuration(model).positions
    times: list[float] = []
    grips = defaultdict[int, list[float]](list)

    def grasped() -> Iterator[Frame]:
        for frame in frames:
            if hands_of(model):
                poses, goals = {name: pose for name, pose in frame.poses.items() if pose}, Goals()
                grasping.update({}, poses, Phase.FOLLOWING, rest, frame.time - times[-1] if times else _AT_ONCE)
                grasping.add_goals(goals, set())
                for joint, position in goals.fixed.items():
                    grips[joint].append(position)
            times.append(frame.time)
            yield frame

    person = captured(grasped(), rate, shape.hip)
    wanted = times[0] + np.arange(len(person)) / rate
    return Clip(person, fingers={joint: np.interp(wanted, times, path) for joint, path in grips.items()})


def followed_clip(first_pass: Trajectory, rate: float) -> Clip:
    """From a humanoid's motion at that steady rate. It has already filled in what the trackers did not show."""
    return Clip(person_like(first_pass, rate), guess=first_pass.q)


def problem_of(model: Model, clip: Clip) -> Problem:
    """For a humanoid with arms, legs and a floating base. The clip is not needed after this."""
    is_alone = not (clip.scene.terrain or clip.scene.handled)  # or else the person is where the scene is
    targets = targets_of(model, without_drift(clip.person) if is_alone else clip.person, clip.scene)
    return Problem(model, targets, seed_of(model, targets, clip.fingers) if clip.guess is None else clip.guess.copy())


def solve_whole(problem: Problem, rules: Rules, advance: Callable[[int], object]) -> Solved:
    """The problem's guess becomes the solution. `advance` is told of each number of frames that is done."""
    model, targets, q = problem
    misses = Optimiser(model, rules).solve(q, targets, advance)
    supports = np.where(misses.gaps < KEPT_WITHIN, targets.contacts.supports, Support.NOTHING)
    motion = Trajectory(model, np.arange(len(q)) / targets.rate, q, supports[:, FOOT_PARTS] != Support.NOTHING)
    return Solved(replace(motion, beside=_labels(supports, targets.clasp) | _scene(motion, targets.scene)), misses)


def _labels(supports: Array, clasp: Array) -> dict[str, Any]:
    supports = np.column_stack([supports, np.where(clasp == 1, Support.HAND, Support.NOTHING)]).astype(np.int8)
    return {
        "contact_names": [*(part.name for part in PARTS), "hands"],
        "contacts": supports != Support.NOTHING,
        "support_names": [support.name.lower() for support in Support],
        "supports": supports,
    }


def _scene(motion: Trajectory, scene: Scene) -> dict[str, Any]:
    """In holosoma's words. A mesh's file is placed in the world by x = position + scale * rotation * x_file."""
    arrays: dict[str, Any] = {"scene_scale": float(scene.scale)} if scene.terrain or scene.handled else {}
    if terrain := scene.terrain:
        arrays["terrain_pos_w"] = terrain.positions[0]
        arrays["terrain_quat_w"] = Rotation.from_matrix(terrain.rotations[0]).as_quat()[W_FIRST]
    if handled := scene.handled:
        arrays["object_scale"] = float(handled.size)
        arrays["object_pos_w"] = handled.positions
        arrays["object_quat_w"] = continuous(Rotation.from_matrix(handled.rotations).as_quat())[:, W_FIRST]
        arrays["object_lin_vel_w"] = motion.rate_of(handled.positions)
        arrays["object_ang_vel_w"] = motion.angular_velocity(handled.rotations)
    return arrays
