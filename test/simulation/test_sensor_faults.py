"""A wrong sensor is named before the robot relies on it, and a right one never is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from test.actor import path
from test.simulation import sensor_faults as faults
from test.simulation.test_walking import Trial


def has_stepped(results):
    return max(np.ptp(path(results, foot)[:, 2]) for foot in ("left_foot", "right_foot")) > 0.005


@pytest.mark.parametrize(
    ("fault", "sensor", "noise"),
    [
        (faults.zero_velocities, "velocities", 1),
        (faults.in_g, "accelerometer", 1),
        (faults.without_gravity, "accelerometer", 0),
        (faults.in_degrees, "gyroscope", 1),
        (faults.in_degrees, "gyroscope", 0),
        (faults.fixed_orientation, "orientation", 0),
        (lambda reading, first: replace(reading, gyroscope=None), "gyroscope", 1),
        (lambda reading, first: replace(reading, attitude=None), "orientation", 1),
        (lambda reading, first: replace(reading, time=reading.time - 0.1), "stale", 1),
    ],
)
def test_it_does_not_set_off_with_a_sensor_that_is_plainly_wrong(robot, fault, sensor, noise):
    trial = Trial(robot, **{"simulation.noise": noise})
    faults.spoil_sensors(trial.session, fault)
    results = trial.run(1.2, trial.driven(0.5, 0, 0))
    assert sensor in results[-1].command_state and not has_stepped(results)


def test_a_coarse_slow_and_noisy_imu_raises_no_alarm(robot):
    trial, readings = Trial(robot, **{"simulation.noise": 3}), []

    def cheap(reading, first):
        """At 83 Hz under new stamps, in steps of 1/16 degree, and with the orientation 12 ms late."""
        readings.append(reading)
        newest = (len(readings) - 1) // 3 * 3
        angles = Rotation.from_matrix(readings[max(newest - 3, 0)].attitude).as_euler("xyz", degrees=True)
        attitude = Rotation.from_euler("xyz", np.round(16 * angles) / 16, degrees=True).as_matrix()
        return replace(faults.repeated_imu(reading, readings[newest]), attitude=attitude)

    faults.spoil_sensors(trial.session, cheap)
    results = trial.run(2.5, trial.driven(0.4, 0, 0))
    assert {result.command_state for result in results} == {"engaged"} and trial.place[0] > 0.4


def test_a_lifted_robot_keeps_its_legs_still_and_balances_again_when_it_is_set_down(robot):
    trial = Trial(robot)
    trial.run(1.2, trial.driven(0.4, 0, 0))
    data, mass, run_until = trial.data, robot.tree.mass, trial.session.robot.run_until
    hook = np.array([*data.qpos[:2], 0.8])

    def hanging(time):
        pull = mass * (200 * (hook - data.qpos[:3]) - 25 * data.qvel[:3] + [0, 0, 9.81])
        righting = -200 * data.qpos[4:7] - 5 * data.qvel[3:6]
        data.qfrc_applied[:6] = np.concatenate((pull, righting)) * (pull[2] > 0)
        run_until(time)

    def lowering(time):
        hook[2] -= 0.008
        return trial.driven(0, 0, 0)(time)

    trial.session.robot.run_until = hanging
    results = trial.run(1.6, trial.driven(0.4, 0, 0))[-10:]
    assert "lifted" in results[-1].command_state and path(results, "left_foot")[:, 2].min() > 0.1
    assert np.ptp([result.positions for result in results], axis=0).max() < 0.03
    trial.run(1.2, lowering)
    assert trial.run(1.5)[-1].command_state == "engaged" and trial.stands() and not data.qfrc_applied.any()
