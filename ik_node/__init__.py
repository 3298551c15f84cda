"""Whole-body inverse kinematics from VR trackers and link targets. docs/python.md describes these names."""

from ik_node.errors import IkError
from ik_node.formats.tracker_table import TrackerTable
from ik_node.geometry.polygon import Polygon
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.motion.stance import rest_configuration
from ik_node.pipeline import Pipeline
from ik_node.recordings import open_recording, pipeline_for
from ik_node.result import Result
from ik_node.settings import Settings
from ik_node.solver.constraints.support import Support
from ik_node.solver.solution import Solution, Status
from ik_node.solver.solver import Solver
from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
from ik_node.solver.tasks.frame import OrientationTask, PoseTask, PositionTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.sources.performer import Performer
from ik_node.tracking.frame import Frame

__all__ = [
    "CentreOfMassTask",
    "Configuration",
    "Frame",
    "IkError",
    "Model",
    "OrientationTask",
    "Performer",
    "Pipeline",
    "Polygon",
    "Pose",
    "PoseTask",
    "PositionTask",
    "PostureTask",
    "Result",
    "Settings",
    "Solution",
    "Solver",
    "Status",
    "Support",
    "TrackerTable",
    "open_recording",
    "pipeline_for",
    "rest_configuration",
]
