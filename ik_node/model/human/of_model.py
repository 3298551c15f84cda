"""Chooses a model's human skeleton."""

from ik_node.errors import InputError
from ik_node.model.human.of_character import CharacterSkeleton
from ik_node.model.human.of_robot import RobotSkeleton
from ik_node.model.human.skeleton import HumanSkeleton
from ik_node.model.model import Model


def human_skeleton(model: Model, use: str) -> HumanSkeleton:
    """A character's own bones, or ones that are fitted to a robot. `use` is named in the error for any other model."""
    if not ((anatomy := model.anatomy) and anatomy.arms and anatomy.legs):
        raise InputError(f"{use} needs a humanoid with two arms and two legs, and {model.name} is none")
    if model.skin and (body := model.skin.character.body):
        return CharacterSkeleton(model.skin, body, anatomy.soles[0].depth)
    return RobotSkeleton(model, anatomy)
