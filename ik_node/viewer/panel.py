"""The words on the page, as HTML. Every name and message is escaped."""

from collections.abc import Mapping
from html import escape

from ik_node.command.watchdog import FALLEN
from ik_node.outcome import Outcome
from ik_node.solver.solution import Status
from ik_node.viewer.nodes import Colour
from ik_node.viewer.targets import Target


def state_of(result: Outcome, doing: str) -> str:
    """What is happening. `doing` is the word for all being well."""
    if FALLEN in result.command_state:
        return "Fallen, in physics"
    if result.command_state not in ("", "engaged"):
        phase, _, reason = result.command_state.partition(": ")
        return f"{phase.capitalize()}, in physics: {reason}"
    if result.status is Status.FAILED:
        return "Holding: no pose keeps every limit"
    if result.status is Status.WAITING and doing == "Following":
        return "Waiting for trackers"
    return (
        doing
        + " and walking" * bool(result.gait and result.gait.footsteps)
        + ", in physics" * bool(result.command_state)
    )


def heading(facts: Mapping[str, str], state: str) -> str:
    """The model and the input, and the state under them."""
    rows = "".join(
        f"<div><span style='opacity: .6'>{label}</span> {escape(text)}</div>" for label, text in facts.items()
    )
    return block(
        f"{rows}<div id='state' style='font-size: 1.25em; font-weight: 600; margin-top: .3em'>{escape(state)}</div>"
    )


def readout(targets: list[Target], note: str) -> str:
    """A message, and a table of the targets."""
    rows = "".join(map(_row, targets))
    head = "<tr style='opacity: .6'><td align='left'>Target</td><td>mm off</td><td>degrees</td></tr>"
    table = f"<table id='targets' style='width: 100%; text-align: right'>{head}{rows}</table>" * bool(rows)
    return block(f"<div id='note' style='white-space: pre-line'>{escape(note)}</div>{table}")


def legend(meanings: Mapping[Colour, str]) -> str:
    """A line for each colour."""
    return block("".join(f"<div>{_dot(colour)}{meaning}</div>" for colour, meaning in meanings.items()))


def _row(target: Target) -> str:
    name = target.name if ":" in target.name else target.name.replace("_", " ")
    style = f"color: rgb{target.colour}; padding-left: 1.2em; text-align: left"
    cause = f"<tr><td colspan='3' style='{style}'>{escape(target.cause)}</td></tr>"
    figures = "</td><td>".join(target.residual.texts())
    return f"<tr><td align='left'>{_dot(target.colour)}{escape(name)}</td><td>{figures}</td></tr>" + cause * bool(
        target.cause
    )


def _dot(colour: Colour) -> str:
    return f"<span style='color: rgb{colour}'>&#9679;</span> "


def block(content: str) -> str:
    """HTML with the panel's margins and type."""
    return f"<div style='padding: .2em .9em .6em; font-size: .85em; overflow-wrap: anywhere'>{content}</div>"
