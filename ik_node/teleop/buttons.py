"""What each of the operator's buttons does to a session."""

from typing import TYPE_CHECKING

from ik_node.command.watchdog import FALLEN
from ik_node.control import Phase
from ik_node.errors import CommandError
from ik_node.recording.writer import Ending
from ik_node.teleop.wording import in_the_past, plain

if TYPE_CHECKING:
    from ik_node.session import Session


def press(session: "Session", action: str, now: float) -> str:
    """Does one of the actions of `OperatorControls.presses`, and gives any answer. Raises an IkError to refuse it."""
    supervisor, episodes = session.supervisor, session.episodes
    match action:
        case "calibrate" if supervisor and session.phase.is_engaged:
            # It is beside the other buttons, and takes the hands off the job.
            raise CommandError("let go of the dead-man button before calibrating")
        case "calibrate":
            session.calibrate()
        case "home" if supervisor and supervisor.robot_fault == FALLEN:
            return session.restart()
        case "engage" | "home" if supervisor:
            try:
                session.engage(now, Phase.HOMING if action == "home" else Phase.FOLLOWING, by_button=True)
            except CommandError as refusal:
                cause = in_the_past(plain(str(refusal), session.controls.name("dead_man")))
                raise CommandError(f"refused: {cause}") from None
        case "recentre":
            session.recentre()
        case "fine":
            session.is_fine = not session.is_fine
        case "episode" | "long press" if episodes and not episodes.is_recording:
            episodes.start()
        case "long press" if episodes:  # it may have been meant to discard
            raise CommandError("still recording: a short press saves, and 2 s discards")
        case "episode" | "discard" if episodes:
            episodes.end(Ending.SAVED if action == "episode" else Ending.DISCARDED)
    return ""
