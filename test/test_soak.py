import numpy as np
import pytest

from benchmarks.soak import laps


@pytest.mark.parametrize("profile", ["avatar", "robot"])
def test_faults_of_every_kind_pass_no_limit_and_leave_no_trace(profile):
    clean, *spoilt = laps(profile, 3)
    assert all(lap.beyond_range < 1e-9 for lap in spoilt)
    assert profile == "avatar" or all(lap.speed_share < 1 + 1e-9 for lap in spoilt)
    assert np.linalg.norm(spoilt[-1].points - clean.points, axis=1).mean() < 0.1
