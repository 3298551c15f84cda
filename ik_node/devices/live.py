"""Opens a live source by its name. One that needs libraries of its own is imported only then."""

from typing import TYPE_CHECKING, Any

from ik_node.devices.pico.server import PicoSource
from ik_node.devices.source import SOURCES, Source, SourceSettings
from ik_node.errors import InputError, SettingsError, unknown
from ik_node.extras import require_extra
from ik_node.model.model import Model
from ik_node.model.roles import ROLES

if TYPE_CHECKING:
    from ik_node.devices.vmc.avatar import AvatarSender


def open_source(settings: SourceSettings) -> Source:
    """Starts the source in `settings.name`. Raises an IkError if its libraries, port or runtime are unavailable."""
    roles = _roles_by_serial(settings)
    try:
        if settings.name == "webxr":
            require_extra("sources", "aiohttp", "cryptography")
            from ik_node.devices.webxr.server import WebXrSource

            return WebXrSource(settings.host, settings.port)
        if settings.name == "vmc":
            require_extra("sources", "pythonosc")
            from ik_node.devices.vmc.receiver import VmcSource

            return VmcSource(settings.host, settings.port, roles)
        if settings.name == "pico":
            return PicoSource(settings.host, settings.port, roles)
    except OSError as error:
        raise InputError(f"{settings.name} cannot listen on {settings.host}: {error.strerror or error}") from None
    if settings.name == "steamvr":
        require_extra("steamvr", "openvr")
        from ik_node.devices.steamvr import SteamVrSource

        return SteamVrSource(roles)
    raise SettingsError(f"choose a source: {', '.join(SOURCES)}")


def values_for(source: str) -> dict[str, Any]:
    """The settings that a live source implies, by dotted name."""
    headset = {"controllers": "grip", "simulation.engage": False}  # its operator engages, as its panel says
    return {"controls.enabled": True} | (headset if source == "webxr" else {})


def _roles_by_serial(settings: SourceSettings) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, serial in settings.roles.items():
        if role not in ROLES:
            raise SettingsError(f"source.roles: {unknown('role', role, ROLES)}")
        if roles.setdefault(serial, role) != role:
            raise SettingsError(f"source.roles gives {serial!r} both {roles[serial]} and {role}")
    return roles


def avatar_sender(model: Model, destination: str) -> "AvatarSender":
    """An AvatarSender to HOST or HOST:PORT. Raises an IkError if python-osc is not installed."""
    require_extra("sources", "pythonosc")
    from ik_node.devices.vmc.avatar import AvatarSender

    return AvatarSender(model, destination)
