"""The pipeline that the command settings call for."""

import logging
from dataclasses import replace

from ik_node.model.commanded import commands_legs
from ik_node.model.model import Model
from ik_node.motion.feet.biped import why_not_walk
from ik_node.operator.tracking.calibration import Calibration
from ik_node.pipeline import Pipeline
from ik_node.settings import Settings

_log = logging.getLogger(__name__)
_STEPPING_HANDS = 1.0  # m/s, at which the sway and the turn of a step alone can carry a hand


def pipeline_from(model: Model, settings: Settings) -> Pipeline:
    """A pipeline for these settings: one that can command a robot, if they ask for that."""
    return commanding_pipeline(model, settings) if settings.command.is_on else Pipeline(model, settings)


def commanding_pipeline(model: Model, settings: Settings, calibration: Calibration | None = None) -> Pipeline:
    """Without the legs the base is fixed, as something else keeps the robot up. With them it walks only if asked."""
    model = model.for_motors(settings.model.speed)
    has_legs = commands_legs(model, settings.command)
    settings = replace(settings, model=model.settings)  # whose locks and ranges must not be lost
    settings = settings.updated({"model.base": "floating" if has_legs else "fixed", "balance.steps": False})
    if model.floating != has_legs:
        model = Model(model.tree.description, settings.model, model.skin.character if model.skin else None)
    if settings.command.steps and not (has_legs and _can_walk(model, settings)):
        settings = settings.updated({"command.steps": False})
    return Pipeline(model, settings, calibration)


def _can_walk(model: Model, settings: Settings) -> bool:
    reason = why_not_walk(model)
    if settings.collision.obstacles or settings.rig.terrain.file:
        reason = reason or "its steps would not avoid obstacles or terrain"
    if settings.hand_speed < _STEPPING_HANDS:
        reason = reason or f"a step can move its hands at {_STEPPING_HANDS:g} m/s, and hand_speed is lower"
    if reason:
        _log.warning("this robot stands, and does not walk: %s", reason)
    return not reason
