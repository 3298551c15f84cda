"""The loop of teleoperation, without ROS: frames, buttons and ticks in; results and commands out."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ik_node.command.commander import LONGEST_TICK, Command, Commander
from ik_node.command.reference import Reference
from ik_node.command.robot import Robot, checked
from ik_node.command.supervisor import Supervisor
from ik_node.command.watchdog import CALIBRATING, FALLEN, Measured
from ik_node.config.profile import Legs
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.config.settings import Settings
from ik_node.control import Control, Phase, Walk
from ik_node.errors import CommandError, IkError, SettingsError
from ik_node.frame import Frame
from ik_node.goals import TargetSettings
from ik_node.model.model import Model
from ik_node.model.roles import FINGERTIPS
from ik_node.operator.gamepad import BUTTON_TIMEOUT, Gamepad
from ik_node.outcome import WALKING, GaitState, Outcome
from ik_node.pipeline import Pipeline
from ik_node.reaching.estimate import estimated
from ik_node.reaching.goal import LinkGoal, ReachGoal
from ik_node.reaching.reacher import Reacher
from ik_node.result import Result
from ik_node.solver.constraints.obstacles import Obstacle
from ik_node.teleop.buttons import press
from ik_node.teleop.controls import OperatorControls
from ik_node.teleop.episodes import EpisodeRecorder
from ik_node.teleop.kept_grasps import KeptGrasps
from ik_node.teleop.pacing import WALL_CLOCK, Clock, Pacer
from ik_node.teleop.t_pose_routine import TPoseRoutine
from ik_node.teleop.take import TakeWriter

_LONGEST_STOP = 3.0  # seconds. Legs that balance are never quite still, but a walk has ended by then.
_NEWS_TIME = 4.0  # seconds for which an answer stays in view


class _News(NamedTuple):
    text: str = ""
    time: float = -math.inf


class Session:
    """Gathers what the operator and the supervisor want into one `Control`, and passes that on with each step and tick.

    Times are seconds on one clock, which is the session's own if it has one. A request that is refused raises a
    CommandError that says why.
    """

    def __init__(self, pipeline: Pipeline, robot: Robot | None = None, clock: Clock | None = WALL_CLOCK) -> None:
        """Without a `robot` nothing is commanded. Without a `clock` the caller calls `tick`, and passes times in."""
        profile, model, settings = pipeline.profile, pipeline.model, pipeline.settings
        if settings.command.take and robot is None:
            raise SettingsError("command.take records a robot's commands, and there are none: simulate or command one")
        self.pipeline = pipeline
        self.robot = robot
        self.commander = None if robot is None else Commander(profile)
        self.supervisor = Supervisor(profile, self.commander.joints) if self.commander else None
        self._pacer = Pacer(clock, settings.command.period) if self.commander and clock else None
        self.t_pose = TPoseRoutine(settings)
        self.controls = OperatorControls(settings.controls, self.supervisor.dead_man if self.supervisor else -1)
        self.can_drive = profile.legs.are_driven  # or else something takes `velocity`
        self.episodes: EpisodeRecorder | None = None
        if self.commander and settings.episodes.folder:
            self.episodes = EpisodeRecorder(model, settings, self.commander.joint_names)
        self.targets: Mapping[str, TargetSettings] | None = None  # settings of link targets that have changed
        self.obstacles: Mapping[str, Obstacle] = settings.collision.obstacles
        self.starts_at_origin = robot is not None
        self._reacher = Reacher(pipeline) if robot is not None else None
        self._driven_at = -math.inf
        self.result: Result | None = None
        self.hindrances: Mapping[str, str] = {}  # of the last outcome
        self._reference: Reference | None = None
        self._command: Command | None = None
        self.now = 0.0  # of the last step
        self.is_fine = False
        self.has_bare_hands = False  # when the operator's hands were last seen, they held no controllers
        self.hears_pedals = False  # something other than the source may send buttons
        self.driver_fault = ""  # what the robot's own driver says is wrong with it
        self.scene_fault = ""  # why an obstacle that was declared cannot be avoided
        self.kept_grasps = KeptGrasps(model)
        self._recentres = self._resets = 0
        self.restarts = 0  # how often a simulator has been asked to begin again
        self._news = _News()
        self.take = TakeWriter(Path(settings.command.take), pipeline) if settings.command.take else None

    @staticmethod
    def commanding(model: Model, settings: Settings, robot: Robot) -> "Session":
        """For a real robot, in real time. The times that it measures are those of `time.monotonic`."""
        return Session(Pipeline(resolve(settings, model, COMMANDING)), robot)

    @property
    def state(self) -> str:
        """`engaged`, or `idle` or `holding` with the reason. It is empty without a robot."""
        return self.supervisor.state if self.supervisor else ""

    @property
    def phase(self) -> Phase:
        """The supervisor's, or CLUTCHED while the operator holds the clutch."""
        if self.supervisor is None:
            return Phase.FOLLOWING
        is_clutched = self.supervisor.phase is Phase.FOLLOWING and self.controls.is_clutched
        return Phase.CLUTCHED if is_clutched else self.supervisor.phase

    @property
    def news(self) -> str:
        """The answer to the operator's last request, for a few seconds."""
        return self._news.text if abs(self.now - self._news.time) < _NEWS_TIME else ""

    def step(self, frame: Frame) -> Outcome:
        """Solve a frame. The gamepad's triggers close the hands. With a clock, it ticks until the frame is due."""
        if self._pacer:
            frame = replace(frame, time=self._pacer.wait_for(frame.time, self.tick))
        self._notice(frame)
        if grips := self.controls.grips(frame.time):
            frame = replace(frame, grips=grips)
        control = self._control(self._measured())
        last = self.result
        was_busy = self.t_pose.is_busy
        if gait := self._command.gait if self._command else None:
            point, facing = gait.stance
            stance = point.real, point.imag, facing
            walk = Walk(self.velocity(frame.time) or (), stance, bool(gait.footsteps), gait.is_stumbling)
            control = replace(control, walk=walk)
        elif self.pipeline.profile.legs is Legs.LEARNED:
            control = replace(control, walk=Walk(self.velocity(frame.time) or ()))
        if self.pipeline.profile.legs is Legs.WALKING and abs(frame.time - self._driven_at) < BUTTON_TIMEOUT:
            control = replace(control, walk=replace(control.walk, is_driven=True))
        if self._reacher:
            control = replace(control, reach=self._reacher.wanted(frame, gait and gait.stance.pose()))
        if self.take:
            self.take.add_step(frame, control)
        if self.episodes:
            self.episodes.add_poses("tracker", frame.time, frame.poses)
        self.result = result = self.pipeline.step(frame, control)
        self._reference = Reference.of(result) if self.commander else None
        if self.supervisor:
            self.kept_grasps.update(control.phase, result.positions, frame.grips)
        dt = min(max(result.time - last.time, 0), 1) if last else 0.0
        self.t_pose.update(result, dt)
        if was_busy and not self.t_pose.is_busy:
            self._news = _News(self.t_pose.state, result.time)
        return self._outcome(result, gait, dt)

    def tick(self, now: float) -> Command | None:
        """Read the robot and command it. Call it at the command rate, whether or not frames come."""
        assert self.robot is not None and self.supervisor and self.commander
        self.supervisor.check(now, self._reference, measured := self._measured(), self._command)
        control = self._control(None)
        usable = self.supervisor.sensors.trusted
        if self.take:
            self.take.add_tick(now, control, usable)
        self._command = self.commander.step(now, self._reference, control, usable)
        if self._command:
            self.robot.write(self._command)
        if self.episodes:
            self.episodes.add_tick(now, measured, self._command, control.phase is Phase.FOLLOWING)
            if self.can_drive and self.episodes.is_recording:
                self.episodes.add_drive(now, self.velocity(now) or (0.0, 0.0, 0.0))
        return self._command

    def velocity(self, now: float) -> tuple[float, ...] | None:
        """How the robot is driven. It is zero unless the robot is following the operator. Call it on a steady tick."""
        is_following = self.phase is Phase.FOLLOWING
        driven = self.controls.velocity(now, is_following)
        for_goal = self._reacher.velocity if self._reacher and is_following else None
        return for_goal if for_goal and not any(driven or ()) else driven

    def drive(self, velocity: tuple[float, float, float], now: float | None = None) -> None:
        """Walk forward and leftward in m/s and turn in rad/s, for half a second. The sticks come first."""
        self._driven_at = self._time(now)
        self.controls.drive(velocity, self._driven_at)

    def reach(self, links: Mapping[str, LinkGoal], seconds: float = 30.0, may_walk: bool = False) -> ReachGoal:
        """Put these links at these poses within that time. It waits until the robot is engaged, and a hold ends it."""
        if self._reacher is None:
            raise CommandError("a goal is judged by a robot's measured state, and this session has no robot")
        self._reacher.start(goal := ReachGoal(links, seconds, may_walk))
        return goal

    def release(self, link: str = "") -> None:
        """Let go of a link that a goal has left in place, or of all."""
        if self._reacher:
            self._reacher.release(link)

    def set_obstacle(self, name: str, obstacle: Obstacle | None) -> None:
        """Add an obstacle or move it, or with None remove it."""
        self.set_obstacles({other: each for other, each in {**self.obstacles, name: obstacle}.items() if each})

    def set_obstacles(self, obstacles: Mapping[str, Obstacle]) -> None:
        """From the next step on, these are all the obstacles. Raises an IkError, and changes nothing, if one is bad."""
        if obstacles and self.pipeline.profile.legs is Legs.LEARNED:
            raise SettingsError("a learned controller does not say where it has walked to, so it can avoid no obstacle")
        self.obstacles = self.pipeline.safeguards.clearance.checked(obstacles)

    def read(self, gamepad: Gamepad, now: float | None = None) -> None:
        """Take a gamepad's state: the dead-man, and if `controls.enabled`, its other buttons and its sticks."""
        now = self._time(now)
        if self.controls.loses_a_held_button(gamepad):
            self.hold("a controller was lost")
        if self.supervisor:
            self.supervisor.read_dead_man(gamepad, now)
        if self.episodes:
            self.episodes.add_controls(now, gamepad)
        for action in self.controls.presses(gamepad, now) if self.pipeline.settings.controls.enabled else ():
            try:
                if answer := press(self, action, now):
                    self._news = _News(answer, now)
            except IkError as error:
                self._news = _News(str(error), now)
        if self.controls.is_clutched and not self.pipeline.profile.is_relative:  # it must still stop the robot
            self.hold("the clutch was pressed")

    def see(self, is_frozen: bool) -> None:
        """Say whether the operator's view through the robot's camera has frozen. While it has, the robot holds."""
        if self.supervisor:
            self.supervisor.is_view_frozen = is_frozen

    def report_fault(self, fault: str) -> None:
        """What the robot's driver says is wrong, or nothing. Until it is gone the robot holds, or else goes home."""
        self.driver_fault = fault
        if fault and self.phase is not Phase.HOMING:
            self.hold(fault)

    def report_scene_fault(self, fault: str) -> None:
        """Why a declared obstacle cannot be avoided, or nothing. Until that is mended the robot holds."""
        self.scene_fault = fault
        if fault:
            self.hold(fault)

    def engage(self, now: float | None = None, phase: Phase = Phase.FOLLOWING, by_button: bool = False) -> str:
        """Start to follow, or to go home. Gives the state."""
        if not self.supervisor:
            raise CommandError("this session has no robot to engage")
        if self.t_pose.is_busy:
            raise CommandError(CALIBRATING)
        if self.scene_fault:
            raise CommandError(self.scene_fault)
        if self.driver_fault and phase is not Phase.HOMING:  # which rests a hot arm
            raise CommandError(self.driver_fault)
        self.supervisor.engage(self._time(now), self._reference, self._measured(), self._command, phase, by_button)
        self.controls.drive((0.0, 0.0, 0.0), -math.inf)  # a velocity from before must not set it off
        self._news = _News()
        return self.supervisor.state

    def hold(self, reason: str) -> str:
        """Brake to a stop, if there is a robot and it is engaged. Gives the state."""
        if self.supervisor:
            self.supervisor.hold(reason)
        if self._reacher:  # at once, as a clock that has stopped brings no further step
            self._reacher.hold(self.state)
        return self.state

    def stop(self) -> None:
        """Hold, and tick until a real robot has braked. Its servos would otherwise lose their commands at speed."""
        self.hold("the session has ended")
        command = self.pipeline.settings.command
        for _ in range(round(_LONGEST_STOP / command.period)):
            if command.simulated or not (self._pacer and self._command and self._command.velocities.any()):
                return
            self.tick(self._pacer.wait_for_tick())

    def calibrate(self) -> str:
        """Count down to a T-pose. Gives what the operator should do."""
        if self.pipeline.model.anatomy is None:
            raise CommandError("this model is no humanoid, so there is no operator to measure")
        self.hold(CALIBRATING)  # or the robot would spread its arms too
        self.t_pose.begin()
        return self.t_pose.state

    def recentre(self) -> None:
        """From the next step on, forward is where the operator looks."""
        if self.supervisor and not self.pipeline.profile.is_relative:
            raise CommandError("a robot that steps turns with you, so there is nothing to recentre")
        self._recentres += 1

    def reset(self) -> None:
        """Forget the operator and every target at the next step."""
        self.release()
        self.hold("the solver was reset")
        self._resets += 1
        self.result = self._reference = None

    def restart(self) -> str:
        """Have a simulator put its robot and its objects back, as after a fall. The robot is then idle."""
        profile = self.pipeline.profile
        if not (self.commander and profile.settings.command.simulated):
            raise CommandError("only a simulated robot can be put back on its feet")
        self.reset()
        self.supervisor = Supervisor(profile, self.commander.joints)
        self._command = None
        self.restarts += 1
        return "the robot and the objects are back where they began"

    def _outcome(self, result: Result, gait: GaitState | None, dt: float) -> Outcome:
        self.hindrances = hindrances = {WALKING: f"{name} is in the way"} if (name := result.way.obstacle) else {}
        if not (self._reacher and self.supervisor):
            return Outcome.of(result, hindrances=hindrances)
        result = replace(result, solution=self._reacher.untrimmed(result.solution))
        estimate = estimated(result, self.supervisor.sensors.latest, gait)
        outcome = Outcome.of(result, gait=gait, estimate=estimate, hindrances=hindrances)
        self._reacher.observe(outcome, self.phase, self.state, dt)
        return outcome

    def _time(self, given: float | None) -> float:
        if self._pacer:
            return self._pacer.clock.now()
        return self.now if given is None else given

    def _measured(self) -> Measured | None:
        measured = None if self.robot is None else self.robot.read()
        return measured and checked(measured, self.pipeline.model)

    def _notice(self, frame: Frame) -> None:
        """What the prompt needs to know of a frame."""
        gap, self.now = frame.time - self.now, frame.time
        if self.supervisor and self.result and gap > LONGEST_TICK:  # a commanded robot is stepped also without poses
            self._news = _News(f"the computer is too slow: it stalled for {gap:.1f} s", frame.time)
        if frame.poses.get("left_hand") or frame.poses.get("right_hand"):
            self.has_bare_hands = any(map(frame.poses.get, FINGERTIPS))

    def _control(self, measured: Measured | None) -> Control:
        engagement = self.supervisor.engagement if self.supervisor else None
        positions = tuple(measured.positions.tolist()) if measured and self.phase.is_engaged else ()
        scale = self.pipeline.settings.controls.fine_scale if self.is_fine else 1.0
        counts = self._recentres, self._resets, self.t_pose.awaited
        has_fallen = self.supervisor is not None and self.supervisor.reason == FALLEN
        obstacles = None if self.obstacles is self.pipeline.settings.collision.obstacles else self.obstacles
        world = has_fallen, self.starts_at_origin, obstacles
        return Control(self.phase, engagement, positions, scale, *counts, self.targets, Walk(), *world)


def run(source: Iterable[Frame | Gamepad], session: Session) -> Iterator[Outcome]:
    """Drives a session from a source of frames and buttons, and gives each frame's outcome.

    However the loop ends, the robot is braked to a stop.
    """
    try:
        for each in source:
            if isinstance(each, Gamepad):
                session.read(each)
            else:
                yield session.step(each)
    finally:
        session.stop()
