"""Whole-body inverse kinematics from VR trackers and link targets. docs/python.md describes these names."""

from ik_node.extras import explain_if_uncaught

try:
    from ik_node.chains.aim import solve_aim
    from ik_node.chains.ccd import solve_ccd
    from ik_node.chains.chain import Chain, ChainSolution, Cone, Hinge, Stretch
    from ik_node.chains.fabrik import solve_fabrik
    from ik_node.chains.reverse_foot import Foot, roll_foot
    from ik_node.chains.spline import solve_spline
    from ik_node.chains.two_bone import solve_two_bone
    from ik_node.clip import retarget_file, session_for
    from ik_node.command.commander import Command
    from ik_node.command.robot import Robot
    from ik_node.command.watchdog import Measured
    from ik_node.config.settings import Settings
    from ik_node.devices.performer import Performer
    from ik_node.errors import IkError
    from ik_node.formats.read.tracker_table import TrackerTable
    from ik_node.frame import Frame
    from ik_node.geometry.polygon import Polygon
    from ik_node.geometry.pose import Pose
    from ik_node.inputs import open_recording, pipeline_for
    from ik_node.model.gltf.skinning import skinned
    from ik_node.model.kinematics import Configuration
    from ik_node.model.model import Model
    from ik_node.motion.rest import rest_configuration
    from ik_node.operator.gamepad import Gamepad
    from ik_node.pipeline import Pipeline
    from ik_node.reaching.goal import GoalState, LinkGoal, ReachGoal
    from ik_node.recording.episode import Episode
    from ik_node.result import Result
    from ik_node.rig.terrain import Terrain
    from ik_node.session import Session, run
    from ik_node.solver.constraints.obstacles import Obstacle
    from ik_node.solver.constraints.support import Support
    from ik_node.solver.solution import Solution, Status
    from ik_node.solver.solver import Solver
    from ik_node.solver.tasks.centre_of_mass import CentreOfMassTask
    from ik_node.solver.tasks.frame import OrientationTask, PoseTask, PositionTask
    from ik_node.solver.tasks.posture import PostureTask
    from ik_node.solver.tasks.task import Residual
except ImportError as error:
    explain_if_uncaught(error)
    raise

__all__ = [
    "CentreOfMassTask",
    "Chain",
    "ChainSolution",
    "Command",
    "Cone",
    "Configuration",
    "Episode",
    "Foot",
    "Frame",
    "Gamepad",
    "GoalState",
    "Hinge",
    "IkError",
    "LinkGoal",
    "Measured",
    "Model",
    "Obstacle",
    "OrientationTask",
    "Performer",
    "Pipeline",
    "Polygon",
    "Pose",
    "PoseTask",
    "PositionTask",
    "PostureTask",
    "ReachGoal",
    "Residual",
    "Result",
    "Robot",
    "Session",
    "Settings",
    "Solution",
    "Solver",
    "Status",
    "Stretch",
    "Support",
    "Terrain",
    "TrackerTable",
    "open_recording",
    "pipeline_for",
    "rest_configuration",
    "retarget_file",
    "roll_foot",
    "run",
    "session_for",
    "skinned",
    "solve_aim",
    "solve_ccd",
    "solve_fabrik",
    "solve_spline",
    "solve_two_bone",
]
