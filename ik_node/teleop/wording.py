"""The reasons that the log gives to an engineer, in an operator's words. It takes any reason, known or not."""

import re

_PHRASES = {
    "~/hold was called": "someone asked it to stop",
    "the clock has jumped": "the computer has stalled, or its clock jumped",
    "the solver has gone silent": "the computer has stalled",
    "the dead-man button has gone silent": "word from the dead-man button has stopped",
    "the camera's picture has frozen": "the camera's picture is frozen or missing",
    "following error: ": "",
}
_SETTING = re.compile(r"\b[a-z_]{3,}\.[a-z_]{3,}\b|`")  # such as command.joints
_CLAUSE_START = re.compile(r"(?=[,:;.] )")
_PAST = {"is": "was", "are": "were", "has": "had", "have": "had"}


def plain(text: str, dead_man: str = "the dead-man button") -> str:
    """Without advice about settings, which nobody in a headset can follow, and with names as they are spoken."""
    for phrase, words in _PHRASES.items():
        text = text.replace(phrase, words)
    first, *others = _CLAUSE_START.split(text)
    text = first + "".join(clause for clause in others if not _SETTING.search(clause))
    text = _SETTING.sub(lambda match: "its setting" * (match[0] != "`"), text)
    return re.sub(r"the dead-man( button)?", dead_man, text).replace("_", " ")


def in_the_past(text: str) -> str:
    """The cause of a hold or a refusal may be gone by the time that it is read."""
    return re.sub(rf"\b({'|'.join(_PAST)})\b", lambda match: _PAST[match[0]], text, count=1)
