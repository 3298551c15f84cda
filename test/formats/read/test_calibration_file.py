import pytest
from numpy.testing import assert_allclose

from ik_node import IkError
from ik_node.formats.calibration_file import load_calibration, save_calibration
from ik_node.model.proportions import TYPICAL
from ik_node.operator.tracking.t_pose import calibrate
from test.actor import Actor

VERSION_1 = """
version: 1
floor: -0.5
operator: {ankle: 0.08, shin: 0.44, thigh: 0.4, trunk: 0.5, neck: 0.15, hip: 0.09,
  shoulder: 0.18, upper_arm: 0.29, forearm: 0.26}
devices:
  LHR-1: {role: left_foot, joint: [0, 0, -0.15, 0, 0, 0, 1], on_shin: true}
  LHR-2: {role: head, joint: [-0.09, 0, -0.07, 0, 0, 0, 1], on_shin: false}
"""


def test_a_calibration_saves_and_loads_again(tmp_path):
    saved = calibrate(Actor(1.6).worn({}), TYPICAL)
    save_calibration(saved, tmp_path / "me.yaml")
    loaded = load_calibration(tmp_path / "me.yaml")
    assert loaded.height == pytest.approx(saved.height, abs=1e-5)
    for name, mount in saved.mounts.items():
        assert_allclose(loaded.mounts[name].joint.rotation, mount.joint.rotation, atol=1e-5)


def test_version_1_opens_whole(tmp_path):
    (tmp_path / "me.yaml").write_text(VERSION_1)
    calibration = load_calibration(tmp_path / "me.yaml")
    foot = calibration.mounts["LHR-1"]
    assert (calibration.floor, calibration.operator.shin) == (-0.5, 0.44)
    assert (foot.role, foot.on_shin, foot.joint.position[2]) == ("left_foot", True, -0.15)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("role: head", "role: left_foot", "'LHR-1' and 'LHR-2' both"),
        ("version: 1", "version: 9", "version is 9"),
        ("shin: 0.44", "shin: 44", "in metres"),
        ("floor: -0.5", "", "no 'floor'"),
        ("-0.15, 0, 0, 0, 1", "-0.15", "unit quaternion"),
    ],
)
def test_a_bad_calibration_is_explained(tmp_path, old, new, cause):
    (tmp_path / "me.yaml").write_text(VERSION_1.replace(old, new))
    with pytest.raises(IkError, match=cause):
        load_calibration(tmp_path / "me.yaml")
