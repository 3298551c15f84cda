"""Gives devices their roles."""

import logging
from collections.abc import Mapping

from ik_node.devices.source import MOST_DEVICES

_log = logging.getLogger(__name__)


class RoleAssigner:
    """Assigns roles to devices. `chosen` has the user's roles by serial, which outrank a device's own claim."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = chosen
        self._reported: set[str] = set()

    def names(self, claims: Mapping[str, str]) -> dict[str, str]:
        """Each device's name by serial, from the role that it claims, or "". One with no role keeps its serial.

        Two that claim one role are both left out, as a guess could move the wrong limb.
        """
        serials: dict[str, list[str]] = {}
        for serial, claim in claims.items():
            role = self._chosen.get(serial) or ("" if claim in self._chosen.values() else claim)
            serials.setdefault(role or serial, []).append(serial)
        for role, rivals in serials.items():
            if len(rivals) > 1 and role not in self._reported and len(self._reported) < MOST_DEVICES:
                self._reported.add(role)
                _log.error("%r and %r both have the role %s: choose one with source.roles.%s", *rivals[:2], role, role)
        return {rivals[0]: role for role, rivals in serials.items() if len(rivals) == 1}
