import numpy as np
import pytest

from benchmarks.soak import laps


@pytest.mark.parametrize("profile", ["avatar", "robot"])
@pytest.mark.slow
def test_faults_of_every_kind_pass_no_limit_and_leave_no_trace(profile, request):
    clean, *spoilt = laps(profile, 3)
    links = list(request.getfixturevalue(profile).tree.links)
    for lap in spoilt:
        assert lap.beyond_range < 1e-9
        distances = dict(zip(links, np.linalg.norm(lap.points - clean.points, axis=1), strict=True))
        if profile == "robot":
            assert lap.speed_share < 1 + 1e-9 and max(distances.values()) < 0.001
        else:  # a planted foot stays where it landed, so an avatar's legs may end in a slightly different stance
            assert max(distances[link] for link in ("head", "left_hand", "right_hand")) < 0.001
            assert distances["pelvis"] < 0.01 and np.mean(list(distances.values())) < 0.02
