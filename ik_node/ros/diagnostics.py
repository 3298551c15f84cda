"""A result as diagnostics."""

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from ik_node.command.supervisor import Supervisor
from ik_node.operator.tracking.tracker import TrackerState
from ik_node.outcome import Outcome
from ik_node.result import Result
from ik_node.solver.solution import Status

_LEVELS = {
    Status.REACHED: DiagnosticStatus.OK,
    Status.WAITING: DiagnosticStatus.WARN,
    Status.COMPROMISE: DiagnosticStatus.WARN,
    Status.FAILED: DiagnosticStatus.ERROR,
}


def _status(name: str, level: bytes, message: str, values: dict[str, str]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, values=pairs)


def solver_status(node: str, result: Outcome, rate: float, step_seconds: float) -> DiagnosticStatus:
    """The solver's status, its `rate` in steps a second, a step's duration, and each task's residual."""
    values = {"steps a second": f"{rate:.0f}", "step ms": f"{1000 * step_seconds:.2f}"}
    for name, residual in result.residuals.items():
        parts = zip(residual.texts(), ("mm", "deg"), strict=True)
        values[f"residual {name}"] = ", ".join(f"{text} {unit}" for text, unit in parts if text)
    values |= {f"hindrance {name}": hindrance for name, hindrance in result.hindrances.items()}
    message = "; ".join([result.status.value, *(f"{name}: {why}" for name, why in result.hindrances.items())])
    level = max(_LEVELS[result.status], DiagnosticStatus.WARN) if result.hindrances else _LEVELS[result.status]
    return _status(f"{node}: solver", level, message, values)


def command_status(node: str, supervisor: Supervisor) -> DiagnosticStatus:
    """The supervisor's state: a warning unless the robot is engaged."""
    level = DiagnosticStatus.OK if supervisor.phase.is_engaged else DiagnosticStatus.WARN
    return _status(f"{node}: command", level, supervisor.state, {})


def tracker_status(node: str, result: Result, calibration: str) -> DiagnosticStatus:
    """Each tracker's state, and the calibration's: a warning unless all are tracked."""
    faults = [f"{role} {state.value}" for role, state in result.trackers.items() if state is not TrackerState.TRACKED]
    values = {"calibration": calibration} | {role: state.value for role, state in result.trackers.items()}
    level = DiagnosticStatus.WARN if faults else DiagnosticStatus.OK
    return _status(f"{node}: trackers", level, ", ".join(faults) or f"{len(result.trackers)} tracked", values)
