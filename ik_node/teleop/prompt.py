"""Tells the operator what is happening and what to do next.

A prompt's first line is the state, and its second the next step. Then come further lines, an empty one, and the
controls that work now.
"""

from collections.abc import Iterable, Iterator

from ik_node.command.supervisor import FROZEN_VIEW, Supervisor
from ik_node.command.watchdog import FALLEN
from ik_node.control import Phase
from ik_node.model.hands import hands_of
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.tracker import TrackerState
from ik_node.teleop.session import Session

_HEAD_AND_HANDS = ROLES[:3]
_HICCUP = 0.25  # seconds; a shorter loss would only make the panel flicker


def prompt_for(session: Session) -> str:
    """The whole text, for a headset's panel."""
    lines = [_state(session), _sentence(_next_step(session)), *map(_sentence, filter(None, _facts(session)))]
    return "\n".join([*lines, "", *map(_sentence, _controls(session))]).rstrip()


def how_to_regain(roles: Iterable[str]) -> str:
    """What the operator should do about these trackers, which are not being followed."""
    names = [role.replace("_", " ") for role in roles]
    if "head" in names:
        return "put the headset on, and press Start"
    if hands := [name.removesuffix(" hand") for name in names if name.endswith(" hand")]:
        return f"wake the {' and '.join(hands)} controller{'s' * (len(hands) > 1)}, and hold your hands in view"
    return f"check the {' and '.join(names)} tracker"


def _state(session: Session) -> str:
    if session.supervisor is None:
        return "following" if session.result and session.result.solution.tasks else "waiting for you"
    doing = {Phase.HOMING: ", going home", Phase.CLUTCHED: ", clutched"}.get(session.phase, "")
    return session.supervisor.state + doing + ", fine motion" * session.is_fine


def _next_step(session: Session) -> str:
    name, supervisor, episodes = session.controls.name, session.supervisor, session.episodes
    if session.t_pose.is_busy:
        return session.t_pose.state
    if session.controls.is_about_to_discard and episodes and episodes.is_recording:
        return "keep holding to discard the episode, or let go to save it"
    if supervisor is None:
        return how_to_regain(lost) if (lost := _untracked(session)) else "move, and the body follows you"
    match session.phase:
        case Phase.CLUTCHED:
            return f"move to a comfortable place, then let go of {name('clutch')}"
        case Phase.HOMING:
            return "wait until the robot is home" + f", and keep holding {name('dead_man')}" * supervisor.needs_dead_man
        case Phase.FOLLOWING if episodes and name("episode"):
            doing = "do the task, then " if episodes.is_recording else ""
            return f"{doing}press {name('episode')} to {'save' if episodes.is_recording else 'record an episode'}"
        case Phase.FOLLOWING:
            return "the robot follows you" + f". To stop it, let go of {name('dead_man')}" * supervisor.needs_dead_man
    return _way_to_engage(session, supervisor)


def _way_to_engage(session: Session, supervisor: Supervisor) -> str:
    controls, name = session.controls, session.controls.name
    if supervisor.robot_fault == FALLEN:
        return "stand the robot up, or start the simulation again"
    if supervisor.robot_fault:
        return f"check the robot: {supervisor.robot_fault}"
    if supervisor.obstacle == FROZEN_VIEW:
        return "wait for the picture, or check the camera"
    if supervisor.obstacle:
        return how_to_regain(lost) if (lost := _untracked(session)) else f"wait: {supervisor.obstacle}"
    if not name("engage"):
        return f"hold {name('dead_man')} and " * supervisor.needs_dead_man + "call the engage service"
    if not controls.has_buttons:
        return "pick up the controllers, or connect the pedals"
    if controls.is_clutched and not session.pipeline.is_relative:
        return f"let go of {name('clutch')}"
    if name("dead_man") == name("engage"):
        return f"press {name('engage')}, and keep it down"
    return f"hold {name('dead_man')} and press {name('engage')}"


def _facts(session: Session) -> Iterator[str]:
    yield session.news
    trackers = _trackers(session)
    faults = [f"{role} {state.value}" for role, state in trackers.items() if state is not TrackerState.TRACKED]
    calibrated = "calibrated" if session.t_pose.is_calibrated else "not calibrated"
    yield f"{', '.join(faults).replace('_', ' ') or f'{len(trackers)} tracked'}, {calibrated}"
    if episodes := session.episodes:
        yield episodes.state + f": {episodes.seconds:.0f} s" * episodes.is_recording
        yield episodes.task and f"task: {' '.join(episodes.task.split())}"
        for camera in episodes.silent_cameras if episodes.is_recording else ():
            yield f"no picture comes from the {camera} camera"
    if take := session.take:
        yield f"the take was cut short: {take.cause}" if take.cause else "a take is being recorded"


def _controls(session: Session) -> Iterator[str]:
    pipeline, name = session.pipeline, session.controls.name
    is_engaged, is_recording = session.phase.is_engaged, bool(session.episodes and session.episodes.is_recording)
    is_working = is_engaged and session.supervisor is not None
    if is_engaged and session.controls.has_sticks and hands_of(pipeline.model):
        yield "triggers: grasp"
    if is_working and session.controls.has_sticks and session.can_drive:
        yield "sticks: drive and turn"
    offered = {
        "calibrate": (not is_working and pipeline.model.anatomy, "calibrate"),
        "clutch": (is_working and pipeline.is_relative, "clutch"),
        "fine": (is_working and pipeline.is_relative, "fine motion"),
        "recentre": (session.phase is Phase.CLUTCHED, "forward is where I look"),
        "home": (session.supervisor and session.phase is not Phase.HOMING, "go home"),
        "episode": (is_recording, "save, or hold to discard"),
    }
    for action, (is_offered, effect) in offered.items():
        if is_offered and name(action):
            yield f"{name(action).removeprefix('the ')}: {effect}"


def _trackers(session: Session) -> dict[str, TrackerState]:
    if not (result := session.result):
        return {}
    brief = [role for role, unseen in result.unseen.items() if unseen < _HICCUP]
    return result.trackers | dict.fromkeys(brief, TrackerState.TRACKED)


def _untracked(session: Session) -> list[str]:
    trackers = _trackers(session)
    return [role for role in _HEAD_AND_HANDS if trackers.get(role) is not TrackerState.TRACKED]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
