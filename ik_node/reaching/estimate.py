"""Where a commanded robot really is, by its own sensors, in the frame that its pose is solved in."""

from dataclasses import replace

import numpy as np

from ik_node.command.watchdog import Measured
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, from_heading, heading
from ik_node.model.kinematics import Configuration
from ik_node.outcome import GaitState
from ik_node.result import Result
from ik_node.solver.solution import Solution


def estimated(result: Result, measured: Measured | None, gait: GaitState | None) -> Solution:
    """The result's tasks, at the measured pose. A robot that has said nothing yet has met none, and missed none."""
    solution = result.solution
    if measured is None:
        return replace(solution, tasks=[])
    positions = np.where(np.isfinite(measured.positions), measured.positions, result.positions)
    velocity = np.zeros(6 + len(positions))
    if measured.velocities is not None:
        velocity[6:] = np.nan_to_num(measured.velocities)
    base = result.base
    if gait:  # the floor is z = 0 wherever it has walked to
        base = Pose(gait.base.position - UP * gait.floor, gait.base.rotation)
        velocity[:6] = gait.twist
    elif solution.model.floating:
        base = _on_its_feet(result, replace(solution, configuration=Configuration.of(Pose(), positions)), measured)
        velocity[3:6] = 0 if measured.gyroscope is None else np.nan_to_num(measured.gyroscope)
    return replace(solution, configuration=Configuration.of(base, positions), velocity=velocity)


def _on_its_feet(result: Result, unplaced: Solution, measured: Measured) -> Pose:
    """The base, tilted as the IMU says, with the feet that bear weight where they were planted."""
    anatomy = unplaced.model.anatomy
    has_imu = measured.attitude is not None and np.isfinite(measured.attitude).all()
    tilt = measured.attitude if measured.attitude is not None and has_imu else result.base.rotation
    if not (anatomy and result.planted):
        return Pose(result.base.position, from_heading(heading(result.base.rotation.dot(tilt.T))).dot(tilt))
    feet = [(ankle, unplaced.kinematics.pose(anatomy.legs[side].end)) for side, ankle in result.planted.items()]
    turns = np.sum([planted.rotation.dot(tilt.dot(own.rotation).T) for planted, own in feet], axis=0)
    rotation = from_heading(heading(turns)).dot(tilt)
    return Pose(np.mean([planted.position - rotation.dot(own.position) for planted, own in feet], axis=0), rotation)
