"""Closes the loop from a robot's measured state to its link targets and goals."""

from dataclasses import replace

import numpy as np

from ik_node.control import Phase, Reach
from ik_node.errors import CommandError, InputError
from ik_node.frame import LINK_PREFIX, Frame
from ik_node.geometry.pose import Pose
from ik_node.model.roles import HANDS, ROLES
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.reaching.causes import Causes
from ik_node.reaching.goal import GoalState, ReachGoal
from ik_node.reaching.pursuit import Pursuit
from ik_node.reaching.watch import LinkWatch, Progress
from ik_node.solver.solution import Solution
from ik_node.solver.tasks.frame import PoseTask


class Reacher:
    """What it wants goes to the pipeline in a `Reach`, so a take has it. What it sees comes in each `Outcome`.

    When a goal has ended, its links stay where they got to, and go along if the robot walks.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._model = pipeline.model
        self._profile = pipeline.profile
        self._causes = Causes(pipeline)
        self._pursuit: Pursuit | None = None
        self._goals = 0
        self._held: dict[str, Pose] = {}  # by link, in the world
        self._taken: set[str] = set()  # the links that only the present goal has held
        self._oriented: set[str] = set()
        self._streamed: set[str] = set()  # the links that the last frame had targets for
        self._stance: Pose | None = None
        self._watches: dict[str, LinkWatch] = {}  # by link
        self._hands: dict[str, LinkWatch] = {}  # by role, while the operator has them
        self._stopped: dict[str, str] = {}  # by link, why the solver gets it no nearer

    @property
    def velocity(self) -> tuple[float, ...] | None:
        """At which a goal wants the robot to walk, if one does."""
        return self._pursuit.velocity if self._pursuit and not self._pursuit.goal.is_done else None

    def start(self, goal: ReachGoal) -> None:
        """It takes the place of any other. Raises an IkError, and changes nothing, if it cannot be pursued."""
        anatomy, tree = self._model.anatomy, self._model.tree
        for link in goal.links:
            above = tree.ancestry(self._model.site(link).body)
            if self._model.floating and anatomy and any(leg.middle.body in above for leg in anatomy.legs):
                raise InputError(f"{link} is on a leg, and a robot that balances places its own legs")
            if link in self._streamed:
                raise CommandError(f"{link} has a link target: release that first")
        if self._profile.settings.profile != "robot":
            raise CommandError("a goal needs the robot profile, as a learned controller does not say where it is")
        if goal.may_walk and not self._profile.legs.are_driven:
            raise CommandError("this robot does not walk")
        if self._pursuit:
            self._pursuit.goal.cancel("another goal has taken its place")
        self._pursuit = Pursuit(goal)
        self._goals += 1
        self._taken = set()

    def release(self, link: str = "", reason: str = "it was released") -> None:
        """Let go of one link that a goal holds, or of all."""
        if self._pursuit and (not link or link in self._pursuit.goal.links):
            self._pursuit.goal.cancel(reason)
        self._held = {name: pose for name, pose in self._held.items() if link and name != link}

    def hold(self, state: str) -> None:
        """Ends a goal that is under way."""
        if self._pursuit and self._pursuit.goal.state is not GoalState.WAITING:
            self._pursuit.goal.end(GoalState.HELD, state)

    def wanted(self, frame: Frame, stance: Pose | None) -> Reach:
        """For the step that solves this frame, of a robot that has walked to `stance`."""
        self._streamed = {name.removeprefix(LINK_PREFIX) for name in frame.poses if name.startswith(LINK_PREFIX)}
        goal = self._pursuit.goal if self._pursuit else None
        for link in self._streamed & {*self._held, *(goal.links if goal else ())}:
            self.release(link, f"{link} was given a link target")
        if self._held and stance and self._stance:
            motion = stance @ self._stance.inverse()
            is_reaching = goal is not None and goal.state is GoalState.REACHING
            self._held = self._held if is_reaching else {link: motion @ pose for link, pose in self._held.items()}
        self._stance = stance
        poses = {link: tuple(pose.values()[: 7 if link in self._oriented else 3]) for link, pose in self._held.items()}
        trims = {link: tuple(watch.trim.tolist()) for link, watch in self._watches.items() if watch.trim.any()}
        return Reach(self._goals if goal and not goal.is_done else 0, poses, trims)

    def untrimmed(self, solution: Solution) -> Solution:
        """With the targets as they were asked for."""
        trims = {LINK_PREFIX + link: watch.trim for link, watch in self._watches.items() if watch.trim.any()}
        tasks = [
            replace(task, target=Pose(-trims[task.name]) @ task.target)
            if isinstance(task, PoseTask) and task.name in trims
            else task
            for task in solution.tasks
        ]
        return replace(solution, tasks=tasks) if trims else solution

    def observe(self, outcome: Outcome, phase: Phase, state: str, dt: float) -> None:
        """Call it after each step. It adds to the outcome's `hindrances`. `state` says why a robot is not engaged."""
        is_following = phase is Phase.FOLLOWING and bool(outcome.measured.tasks)
        if phase is Phase.HOMING and self._held:
            self.release(reason="the robot was sent home")
        self._watch_links(outcome, is_following, state, dt)
        if not (pursuit := self._pursuit):
            return
        goal, why_not = pursuit.goal, "the clutch is pressed" if phase is Phase.CLUTCHED else state
        if not goal.is_done:
            if goal.state is GoalState.WAITING:
                self._take_links(goal, outcome, is_following)
                goal.message = "" if is_following else why_not
            elif not is_following:
                goal.end(GoalState.HELD, why_not)
            if is_following and self._watches.keys() >= goal.links.keys():
                self._held |= pursuit.advance(outcome, self._held, dt)
                for link, each in goal.links.items():
                    self._watches[link].tolerance = each.metres
                if goal.state is GoalState.REACHING:
                    self._oriented -= goal.links.keys()
                    self._oriented |= {link for link, each in goal.links.items() if each.rotation is not None}
            pursuit.judge(outcome, self._watches, self._causes, dt)
        if goal.is_done:
            self._pursuit = None
            if goal.state is not GoalState.SUCCEEDED:
                self._stop_links(goal, outcome)

    def _take_links(self, goal: ReachGoal, outcome: Outcome, is_following: bool) -> None:
        """Each stays where it is, which also gives a robot that has no operator something to be engaged for."""
        self._taken |= goal.links.keys() - self._held.keys()
        kinematics = (outcome.solution if is_following else outcome.measured).kinematics
        for link in self._taken:
            self._held[link] = kinematics.pose(self._model.site(link))
            self._oriented.add(link)

    def _stop_links(self, goal: ReachGoal, outcome: Outcome) -> None:
        """Where they are solved, so that a grip is kept. One that is blocked backs off to where it really is."""
        for link in goal.links.keys() & self._held.keys() & self._watches.keys():
            if goal.state is GoalState.BLOCKED and self._watches[link].progress is Progress.BLOCKED:
                position = outcome.measured.kinematics.pose(self._model.site(link)).position
                self._watches[link] = LinkWatch()
            else:
                position = outcome.link_pose(link).position - self._watches[link].trim
            self._held[link] = Pose(position, outcome.link_pose(link).rotation)

    def _watch_links(self, outcome: Outcome, is_following: bool, state: str, dt: float) -> None:
        targets = {
            task.name.removeprefix(LINK_PREFIX): task
            for task in outcome.solution.tasks
            if isinstance(task, PoseTask) and task.name.startswith(LINK_PREFIX)
        }
        self._watches = {link: self._watches.get(link) or LinkWatch() for link in targets}
        anatomy = self._model.anatomy
        arms = zip(HANDS, anatomy.arms, strict=False) if anatomy and outcome.operator else ()
        hands = {ROLES[role]: arm.end for role, arm in arms if ROLES[role] not in outcome.targeted}
        self._hands = {role: self._hands.get(role) or LinkWatch() for role in hands}
        sites = {LINK_PREFIX + link: task.site for link, task in targets.items()} | hands
        watches = {LINK_PREFIX + link: watch for link, watch in self._watches.items()} | self._hands
        is_walking = bool(outcome.gait and outcome.gait.footsteps)
        if not is_following or is_walking or self._profile.settings.profile != "robot":
            for watch in watches.values():
                watch.pause()
            if not is_following:
                outcome.hindrances.update({LINK_PREFIX + link: f"the robot is {state}" for link in targets})
            return
        solved, measured = (
            {name: solution.kinematics.pose(site).position for name, site in sites.items()}
            for solution in (outcome.solution, outcome.measured)
        )
        for name, watch in watches.items():
            task = targets.get(name.removeprefix(LINK_PREFIX)) if name not in hands else None
            is_placed = task is not None and np.all(task.position_weights)  # or else an axis is left free
            watch.update(task.target.position if task and is_placed else None, solved[name], measured[name], dt)
            if watch.progress is not Progress.STOPPED:
                self._stopped.pop(name, None)
            elif name not in self._stopped:
                self._stopped[name] = self._causes.of_link(name.removeprefix(LINK_PREFIX), outcome)
            if watch.progress in (Progress.SAGGING, Progress.BLOCKED, Progress.STOPPED):
                outcome.hindrances[name] = self._stopped.get(name, watch.progress.value)
