"""The pipeline that the command settings call for."""

from dataclasses import replace

from ik_node.model.commanded import commands_legs
from ik_node.model.model import Model
from ik_node.operator.tracking.calibration import Calibration
from ik_node.pipeline import Pipeline
from ik_node.settings import Settings


def pipeline_from(model: Model, settings: Settings) -> Pipeline:
    """A pipeline for these settings: one that can command a robot, if they ask for that."""
    return commanding_pipeline(model, settings) if settings.command.is_on else Pipeline(model, settings)


def commanding_pipeline(model: Model, settings: Settings, calibration: Calibration | None = None) -> Pipeline:
    """Without the legs the base is fixed, as something else keeps the robot up. With them it steps only if asked."""
    base = "floating" if commands_legs(model, settings.command) else "fixed"
    settings = replace(settings, model=model.settings)  # whose locks and ranges must not be lost
    settings = settings.updated({"model.base": base, "balance.steps": settings.command.steps})
    return Pipeline(
        Model(model.tree.description, settings.model, model.skin.character if model.skin else None),
        settings,
        calibration,
    )
