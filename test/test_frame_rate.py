"""One smooth motion, played at three rates, gives the same poses within the bounds of docs/solver.md."""

from functools import cache

import numpy as np
import pytest

from ik_node import Pose, rest_configuration
from test.actor import HANDS_AHEAD, SIX, SQUATTING, STANDING, Actor, mix, play

RATES = 30, 90, 250  # Hz; all three have a frame at each tenth of a second
MOVING, SECONDS = 1.5, 2.5
NEAR, FAR = (0.15, -0.05, 0.2), (0.9, -0.2, 0.3)  # metres that the right hand's target travels
BODIES = [("avatar", "avatar"), ("avatar", "robot"), ("robot", "avatar"), ("robot", "robot")]


@cache
def crouching(time):
    return Actor().poses(mix(STANDING, mix(HANDS_AHEAD, SQUATTING, 0.4), time / MOVING), SIX)


def reaching(model, travel):
    rest, parts = model.kinematics(rest_configuration(model)), model.anatomy.parts()
    left, right, hand = (parts[part].link for part in ("left_foot", "right_foot", "right_hand"))
    poses = {f"link:{link}": rest.pose(model.site(link)) for link in (left, right, hand)}

    def poses_at(time):
        share = 0.5 - 0.5 * np.cos(np.pi * min(time / MOVING, 1))
        return poses | {f"link:{hand}": Pose(share * np.array(travel)) @ poses[f"link:{hand}"]}

    return poses_at


def spread(model, poses_at, **settings):
    """For each part of the body, the most millimetres between any two rates at each tenth of a second."""
    parts, paths = model.anatomy.parts(), []
    for rate in RATES:
        results = play(model, poses_at, SECONDS, rate, **settings)[:: rate // 10]
        paths.append(
            [[result.solution.kinematics.pose(site).position for result in results] for site in parts.values()]
        )
    gaps = np.linalg.norm(paths - np.roll(paths, 1, 0), axis=-1).max(0)
    return dict(zip(parts, 1000 * gaps, strict=True))


@pytest.mark.parametrize(("name", "profile"), BODIES)
@pytest.mark.slow
def test_trackers_give_the_same_poses_at_any_rate(request, name, profile):
    gaps = spread(request.getfixturevalue(name), crouching, profile=profile, calibration="exact")
    assert np.max(list(gaps.values())) < (30 if (name, profile) == ("robot", "avatar") else 6)


@pytest.mark.parametrize(("name", "profile"), BODIES)
def test_a_link_target_within_reach_gives_the_same_poses_at_any_rate(request, name, profile):
    model = request.getfixturevalue(name)
    gaps = spread(model, reaching(model, NEAR), profile=profile)
    assert np.max(list(gaps.values())) < 4


@pytest.mark.parametrize(("name", "profile"), BODIES)
def test_a_link_target_out_of_reach_leads_to_nearly_the_same_pose_at_any_rate(request, name, profile):
    model = request.getfixturevalue(name)
    gaps = spread(model, reaching(model, FAR), profile=profile)
    hand, on_the_way, at_the_end = {"avatar": (0.2, 80, 10), "robot": (65, 160, 30)}[profile]
    assert max(gaps["left_foot"].max(), gaps["right_foot"].max()) < 0.5 and gaps["right_hand"].max() < hand
    every_part = np.array(list(gaps.values()))
    assert every_part.max() < on_the_way and every_part[:, -1].max() < at_the_end
