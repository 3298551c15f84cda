import numpy as np
import pytest

from ik_node import Pose
from ik_node.operator.tracking.tracker import Tracker, TrackerState

DT = 1 / 90


def follow(x_at, seconds, trusted=False):
    """x, state and weight at every step. `x_at` gives None for a lost sample."""
    tracker, rows = Tracker(Pose(np.array([x_at(0), 0, 0.0])), trusted=trusted, fade_in=False), []
    for time in np.arange(1, seconds / DT) * DT:
        x = x_at(time)
        tracker.update(None if x is None else Pose(np.array([x, 0, 0.0])), DT)
        rows.append((tracker.pose.position[0], tracker.state, tracker.weight))
    xs, states, weights = zip(*rows, strict=True)
    return np.array(xs), states, np.array(weights)


def test_a_single_jump_is_rejected():
    xs, states, _ = follow(lambda time: 0.1 * time + (abs(time - 1) < DT / 2), 2)
    assert np.abs(np.diff(xs)).max() < 0.003 and TrackerState.JUMPED in states


def test_a_tracker_that_stays_where_it_jumped_to_is_blended_there():
    xs, states, _ = follow(lambda time: 0.01 * time + 0.6 * (time > 1), 2.5)
    assert np.abs(np.diff(xs)).max() < 0.05
    assert xs[-1] == pytest.approx(0.625, abs=0.002) and states[-1] is TrackerState.TRACKED


def test_a_lost_tracker_coasts_and_then_hands_over():
    xs, states, weights = follow(lambda time: time if time < 1 else None, 3)
    assert 1.05 < xs[-1] < 1.2 and states[-1] is TrackerState.LOST
    assert weights[round(1.25 / DT)] == 1 and weights[-1] == 0 and np.abs(np.diff(weights)).max() < 0.03


def test_a_moving_tracker_that_stops_dead_is_frozen_but_one_that_never_moved_is_not():
    assert follow(lambda time: min(time, 1), 2)[1][-1] is TrackerState.FROZEN
    assert set(follow(lambda time: 1, 2)[1]) == {TrackerState.TRACKED}


def test_a_source_that_repeats_each_sample_is_not_frozen():
    xs, states, _ = follow(lambda time: (time + 1e-6) // (2 * DT) * 2 * DT, 2)
    assert set(states) == {TrackerState.TRACKED} and xs[-1] == pytest.approx(2, abs=0.03)


def test_trusted_poses_bypass_all_of_this():
    xs, states, _ = follow(lambda time: min(time, 1) + 5 * (time > 1.5), 2, trusted=True)
    assert xs[-1] == 6 and np.diff(xs).max() == 5 and set(states) == {TrackerState.TRACKED}


def test_little_of_a_calm_trackers_noise_reaches_its_jerk():
    random, noise = np.random.default_rng(0), 3e-4
    xs, _, _ = follow(lambda time: 0.02 * np.sin(time) + random.normal(0, noise), 10)
    assert np.diff(xs[90:], 3).std() < 0.012 * noise * np.sqrt(20)  # of the raw noise's jerk


@pytest.mark.parametrize("metres", [0.02, 0.2])
def test_a_swaying_tracker_lags_by_less_than_five_milliseconds(metres):
    xs, _, _ = follow(lambda time: metres * np.sin(np.pi * time), 6)
    times = np.arange(1, 6 / DT)[180:] * DT
    error, velocity = xs[180:] - metres * np.sin(np.pi * times), metres * np.pi * np.cos(np.pi * times)
    assert abs(error @ velocity / (velocity @ velocity)) < 0.005


def test_a_sudden_reach_from_rest_is_followed_closely():
    def reach(time):
        share = np.minimum(time / 0.4, 1)
        return 0.4 * share**3 * (10 - 15 * share + 6 * share**2) + 1e-4 * time

    xs, _, _ = follow(reach, 1)
    assert np.abs(xs - reach(np.arange(1, 1 / DT) * DT)).max() < 0.017
