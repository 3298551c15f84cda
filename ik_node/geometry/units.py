"""The units that a table may be in, and how people spell them."""

import math
import re

GRAVITY = 9.81  # m/s2
WHOLE_TURN = 6.3  # radians, rounded up as people write it
LARGEST_NUMBER = 1e9  # in a file, in any unit, so that squares and sums stay finite
RATES = (1.0, 2000.0)  # Hz, the lowest and the highest of a motion
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
RADIANS = {"rad": 1.0, "deg": math.pi / 180}

_SPELLINGS = {
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "in": "inch(es)?",
    "s": "sec(ond)?s?",
    "ms": "msecs?|milli(s|sec(ond)?s?)",
    "us": "[u\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}](s|secs?)|micro(s|sec(ond)?s?)",
    "ns": "nsecs?|nano(s|sec(ond)?s?)",
    "rad": "rad(ian)?s?",
    "deg": "deg(ree)?s?|\N{DEGREE SIGN}",
}
_BRACKETED = re.compile(r"(.*)[(\[](?:in )?([^()\[\]]+)[)\]]", re.DOTALL)
_SUFFIXED = re.compile(r"(.+?)(?: in |[_/ ])(\w+)", re.DOTALL)


def unit_named(text: str) -> str:
    """The symbol of a unit, however it is spelt or bracketed. Empty if `text` is no unit."""
    word = text.strip(" ()[]").lower()
    return next((unit for unit, others in _SPELLINGS.items() if re.fullmatch(f"{unit}|{others}", word)), "")


def name_and_unit(heading: str) -> tuple[str, str]:
    """Splits `time (Seconds)`, `x [cm]` or `time_ms`. An unknown unit in brackets is given as it is written."""
    if found := _BRACKETED.fullmatch(heading):
        return found[1].strip(), unit_named(found[2]) or found[2]
    if (found := _SUFFIXED.fullmatch(heading)) and (unit := unit_named(found[2])):
        return found[1].strip(" /"), unit
    return heading, ""
