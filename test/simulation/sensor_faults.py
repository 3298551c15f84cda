"""Ways in which a real robot's sensors go wrong. Each takes a reading, and the first one of the fault."""

from dataclasses import replace

import numpy as np


def in_degrees(reading, first):
    return replace(reading, gyroscope=np.degrees(reading.gyroscope))


def in_g(reading, first):
    return replace(reading, accelerometer=reading.accelerometer / 9.81)


def without_gravity(reading, first):
    return replace(reading, accelerometer=reading.accelerometer - 9.81 * reading.attitude[2])


def zero_velocities(reading, first):
    return replace(reading, velocities=0 * reading.velocities)


def fixed_orientation(reading, first):
    return replace(reading, attitude=first.attitude)


def repeated_imu(reading, first):
    return replace(reading, attitude=first.attitude, gyroscope=first.gyroscope, accelerometer=first.accelerometer)


def silent_imu(reading, first):
    return replace(repeated_imu(reading, first), imu_time=first.imu_time)


def upside_down(reading, first):
    return replace(reading, attitude=np.diag([1.0, -1, -1]))


def not_a_number(field, index=...):
    def spoil(reading, first):
        values = getattr(reading, field).copy()
        values[index] = np.nan
        return replace(reading, **{field: values})

    return spoil


def spoil_sensors(session, fault, ticks=np.inf):
    """From the next tick on."""
    read, readings = session.robot.sensors.read, []

    def spoilt(now):
        readings.append(read(now))
        return fault(readings[-1], readings[0]) if len(readings) <= ticks else readings[-1]

    session.robot.sensors.read = spoilt
