"""Tells the operator what is happening and what to do next.

A prompt's first line is the state, and its second the next step. Then come further lines, an empty one, and the
controls that work now.
"""

from collections.abc import Iterable, Iterator

from ik_node.command.supervisor import FROZEN_VIEW, Supervisor
from ik_node.command.watchdog import FALLEN
from ik_node.control import Phase
from ik_node.frame import LINK_PREFIX
from ik_node.model.hands import hands_of
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.tracker import TrackerState
from ik_node.session import Session
from ik_node.teleop.wording import in_the_past, plain

_HEAD_AND_HANDS = ROLES[:3]
_PUT_THE_HEADSET_ON = "put the headset on"  # the headset's page looks for this, and knows better what is wrong
_HICCUP = 0.25  # seconds; a shorter loss would only make the panel flicker


def prompt_for(session: Session) -> str:
    """The whole text, for a headset's panel."""
    lines = [_state(session), _sentence(_next_step(session)), *map(_sentence, filter(None, _facts(session)))]
    return "\n".join([*lines, "", *map(_sentence, _controls(session))]).rstrip()


def how_to_regain(roles: Iterable[str], has_bare_hands: bool) -> str:
    """What the operator should do about these trackers, which are not being followed."""
    names = [role.replace("_", " ") for role in roles]
    if "head" in names:
        return _PUT_THE_HEADSET_ON
    if sides := [name.removesuffix(" hand") for name in names if name.endswith(" hand")]:
        which, plural = " and ".join(sides), "s" * (len(sides) > 1)
        if has_bare_hands:
            return f"hold your {which} hand{plural} in view"
        return f"wake the {which} controller{plural}, and hold your hands in view"
    return f"check the {' and '.join(names)} tracker"


def _state(session: Session) -> str:
    if (supervisor := session.supervisor) is None:
        is_followed = session.result and session.result.solution.tasks and not _is_away(session)
        return "following" if is_followed else "waiting for you"
    if session.phase is Phase.HOLDING:
        return f"holding: {in_the_past(_plain(session, supervisor.reason))}"
    doing = {Phase.HOMING: ", going home", Phase.CLUTCHED: ", clutched"}.get(session.phase, "")
    return supervisor.state + doing + ", fine motion" * session.is_fine


def _next_step(session: Session) -> str:
    name, supervisor, episodes = session.controls.name, session.supervisor, session.episodes
    if session.t_pose.is_busy:
        return _plain(session, session.t_pose.state)
    if session.controls.is_about_to_discard(session.now) and episodes and episodes.is_recording:
        return "keep holding to discard the episode, or let go to go on recording"
    if supervisor is None:
        return _way_to_regain(session) or "move, and the body follows you"
    match session.phase:
        case Phase.CLUTCHED:
            return f"move to a comfortable place, then let go of {name('clutch')}"
        case Phase.HOMING:
            return "wait until the robot is home" + f", and keep holding {name('dead_man')}" * supervisor.needs_dead_man
        case Phase.FOLLOWING if sides := session.kept_grasps.sides:
            how = "close your hand" if session.has_bare_hands else "squeeze"
            return f"{how} once to take the {' and '.join(sides)} hand{'s' * (len(sides) > 1)} over"
        case Phase.FOLLOWING if episodes and _can_press(session, "episode"):
            doing = "do the task, then " if episodes.is_recording else ""
            return f"{doing}press {name('episode')} to {'save' if episodes.is_recording else 'record an episode'}"
        case Phase.FOLLOWING:
            return "the robot follows you" + f". To stop it, let go of {name('dead_man')}" * supervisor.needs_dead_man
    return _way_to_engage(session, supervisor)


def _way_to_engage(session: Session, supervisor: Supervisor) -> str:
    controls, name = session.controls, session.controls.name
    if supervisor.robot_fault == FALLEN:
        if not session.pipeline.settings.command.simulated:
            return "stand the robot up"
        return f"press {name('home')} to start again" if _can_press(session, "home") else "start the simulation again"
    if fault := supervisor.robot_fault or session.driver_fault:
        return f"check the robot: {_plain(session, fault)}"
    if session.scene_fault:
        return f"wait: {_plain(session, session.scene_fault)}"
    if supervisor.obstacle == FROZEN_VIEW:
        return "wait for the picture, or check the camera"
    lacks_buttons = name("engage") and not (_can_press(session, "engage") and _can_press(session, "dead_man"))
    if supervisor.obstacle and not (lacks_buttons and session.has_bare_hands and "head" not in _untracked(session)):
        return _way_to_regain(session) or f"wait: {_plain(session, supervisor.obstacle)}"
    if not name("engage"):
        return f"hold {name('dead_man')} and " * supervisor.needs_dead_man + "call the engage service"
    if lacks_buttons and session.hears_pedals and not controls.is_for_controllers:
        return "connect the pedals or the gamepad"
    if lacks_buttons:
        return "pick up the controllers" + ": bare hands have no buttons" * session.has_bare_hands
    if controls.is_clutched and not session.pipeline.profile.is_relative:
        return f"let go of {name('clutch')}"
    if name("dead_man") == name("engage"):
        return f"press {name('engage')}, and keep it down"
    return f"hold {name('dead_man')} and press {name('engage')}"


def _way_to_regain(session: Session) -> str:
    return how_to_regain(lost, session.has_bare_hands) if (lost := _untracked(session)) else ""


def _facts(session: Session) -> Iterator[str]:
    yield _plain(session, session.news)
    for name, hindrance in session.hindrances.items() if session.phase is Phase.FOLLOWING else ():
        yield f"{name.removeprefix(LINK_PREFIX).replace('_', ' ')}: {hindrance}"
    trackers = _trackers(session)
    faults = [f"{role} {state.value}" for role, state in trackers.items() if state is not TrackerState.TRACKED]
    calibrated = "calibrated" if session.t_pose.is_calibrated else "not calibrated"
    calibrated += ", but not saved" * session.t_pose.state.startswith("not saved")
    yield f"{', '.join(faults).replace('_', ' ') or f'{len(trackers)} tracked'}, {calibrated}"
    if episodes := session.episodes:
        yield episodes.state + f": {episodes.seconds:.0f} s" * episodes.is_recording
        if episodes.is_recording and not (episodes.has_followed or session.phase is Phase.FOLLOWING):
            yield "the robot has not followed in this episode yet"
        yield episodes.task and f"task: {' '.join(episodes.task.split())}"
        for camera in episodes.silent_cameras if episodes.is_recording else ():
            yield _plain(session, f"no picture comes from the {camera} camera")
    if take := session.take:
        yield f"the take was cut short: {take.cause}" if take.cause else "a take is being recorded"


def _controls(session: Session) -> Iterator[str]:
    pipeline, name, supervisor = session.pipeline, session.controls.name, session.supervisor
    is_engaged, is_recording = session.phase.is_engaged, bool(session.episodes and session.episodes.is_recording)
    is_working = is_engaged and supervisor is not None
    has_sticks = session.phase is Phase.FOLLOWING and session.controls.grips(session.now)
    if has_sticks and hands_of(pipeline.model):
        yield "triggers: grasp"
    if has_sticks and session.can_drive:
        yield "sticks: drive and turn"
    is_ready = supervisor and not (supervisor.robot_fault or supervisor.obstacle or session.t_pose.is_busy)
    may_go_home = session.phase is not Phase.HOMING and (is_working or is_ready) and _can_press(session, "dead_man")
    offered = {
        "calibrate": (not is_working and pipeline.model.anatomy, "calibrate"),
        "clutch": (is_working, "clutch" if pipeline.profile.is_relative else "stop"),
        "fine": (is_working and pipeline.profile.is_relative, "fine motion"),
        "recentre": (session.phase is Phase.CLUTCHED, "forward is where I look"),
        "home": (may_go_home, "go home" if is_working else f"go home, with {name('dead_man')} held"),
        "episode": (is_recording, "save, or hold to discard"),
    }
    for action, (is_offered, effect) in offered.items():
        if is_offered and _can_press(session, action):
            yield f"{name(action).removeprefix('the ')}: {effect}"


def _can_press(session: Session, action: str) -> bool:
    return session.controls.can_press(action, session.now)


def _plain(session: Session, text: str) -> str:
    return plain(text, session.controls.name("dead_man"))


def _is_away(session: Session) -> bool:
    """Whether there was an operator, and none of their trackers is seen."""
    trackers = _trackers(session)
    return bool(trackers) and TrackerState.TRACKED not in trackers.values()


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
