"""Each output is opened by a reader that is not the one that wrote it."""

import pickle
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, IkError, Pose
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import FORMATS, OutputSettings, write_motion
from test.urdfs import PLANAR_ARM, load, turn

ARM = load(PLANAR_ARM, base="floating")
SPEEDS, TIMES = np.array([0.1, 0.2, -0.3]), np.arange(41) / 40


def samples(times=TIMES):
    for time in times:
        yield Sample(
            float(time),
            Configuration.of(Pose(np.array([0, time, 1.0]), turn(z=np.pi / 2)), SPEEDS * time),
            (True, False),
        )


def tip_at(time):
    model = pin.buildModelFromXML(PLANAR_ARM, pin.JointModelFreeFlyer())
    pin.framesForwardKinematics(model, data := model.createData(), next(samples([time])).configuration.q)
    return data.oMf[model.getFrameId("tip")].translation.copy()


def test_npz_has_joints_links_velocities_and_contacts(tmp_path):
    write_motion(tmp_path / "a.npz", samples(), ARM, OutputSettings(joints=("wrist", "shoulder")))
    with np.load(tmp_path / "a.npz", allow_pickle=False) as found:
        assert found["joint_names"].tolist() == ["wrist", "shoulder"] and found["contacts"][7].tolist() == [True, False]
        assert_allclose(found["joint_positions"], np.outer(found["time"], [-0.3, 0.1]))
        assert_allclose(found["joint_velocities"], [[-0.3, 0.1]] * 41)
        assert_allclose(found["base_velocity"], [[1, 0, 0, 0, 0, 0]] * 41, atol=1e-9)
        assert_allclose(found["link_positions"][-1, found["link_names"].tolist().index("tip")], tip_at(1.0))


@pytest.mark.parametrize(("rate", "expected"), [(None, 40), (30.0, 30), (100.0, 100)])
def test_gmrs_pickle_is_evenly_spaced_and_opens_under_any_numpy(rate, expected, tmp_path):
    uneven = np.delete(np.arange(41) / 40, [5, 6, 20]).repeat(2)
    write_motion(tmp_path / "a.pkl", samples(uneven), ARM, OutputSettings(rate))
    content = (tmp_path / "a.pkl").read_bytes()
    found = pickle.loads(content)
    assert found.keys() == {"fps", "root_pos", "root_rot", "dof_pos", "local_body_pos", "link_body_list"}
    assert found["fps"] == expected and b"_core" not in content and found["dof_pos"].flags.writeable
    assert_allclose(found["dof_pos"], np.outer(np.arange(expected + 1) / expected, SPEEDS), atol=1e-9)
    assert_allclose(found["root_rot"][3], [0, 0, 0.5**0.5, 0.5**0.5], atol=1e-9)


def test_a_bag_has_what_rviz_needs(tmp_path):
    pytest.importorskip("rosbags")
    read = pytest.importorskip("mcap_ros2.reader").read_ros2_messages
    write_motion(tmp_path / "a.mcap", samples(), ARM, OutputSettings())
    last = {each.channel.topic: each.ros_msg for each in read(tmp_path / "a.mcap")}
    assert "<robot" in last["/robot_description"].data and last["/joint_states"].name == ["shoulder", "elbow", "wrist"]
    edges = {each.child_frame_id: each for each in last["/tf"].transforms + last["/tf_static"].transforms}
    point, frame = np.zeros(3), "tip"
    while frame != "world":
        t, r, frame = edges[frame].transform.translation, edges[frame].transform.rotation, edges[frame].header.frame_id
        point = Pose.from_values([t.x, t.y, t.z, r.x, r.y, r.z, r.w]).apply(point)
    assert_allclose(point, tip_at(1.0), atol=1e-9)
    write_motion(tmp_path / "a.db3", samples(), ARM, OutputSettings())
    with closing(sqlite3.connect(tmp_path / "a.db3")) as database:
        assert database.execute("select count(*) from messages").fetchone() == (2 + 2 * 41,)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failure_midway_leaves_what_was_there(kind, tmp_path):
    def failing():
        yield from samples()
        raise IkError("line 42")

    (path := tmp_path / f"a.{kind}").write_text("precious")
    with pytest.raises(IkError, match=r"line 42|skinned character|needs a humanoid"):
        write_motion(path, failing(), ARM, OutputSettings(), force=True)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", ["csv", "pkl", "npz"])
def test_memory_does_not_grow_with_the_length(kind, tmp_path):
    peaks = []
    for count in (600, 4000):
        tracemalloc.start()
        write_motion(tmp_path / f"a.{kind}", samples(index / 50 for index in range(count)), ARM, OutputSettings(50.0))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 150_000
