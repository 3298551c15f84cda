"""The errors that users' input can cause. Each message is one line that names the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class IkError(Exception):
    """The root of every error that ik_node raises on purpose."""


class ModelError(IkError):
    """A robot description cannot be used, or lacks what was asked of it."""


class SettingsError(IkError):
    """A setting is unknown or has a bad value."""


class InputError(IkError):
    """A recording, a frame or a task cannot be used."""


class CalibrationError(IkError):
    """The operator could not be measured."""


class CommandError(IkError):
    """The robot may not be engaged now."""


@contextmanager
def os_errors_as(what: str, kind: type[IkError] = InputError) -> Iterator[None]:
    """Turns an OSError in the block into one line: `what`, such as "cannot read x.csv", and the system's reason."""
    try:
        yield
    except OSError as error:
        raise kind(f"{what}: {error.strerror}") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest ones that do."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    near = get_close_matches(name.lower(), by_lower_case, n=5, cutoff=0.5)
    if near:
        return f"unknown {kind} {name!r}; did you mean {', '.join(by_lower_case[match] for match in near)}?"
    names = list(by_lower_case.values())
    return f"unknown {kind} {name!r}; there are: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}"
