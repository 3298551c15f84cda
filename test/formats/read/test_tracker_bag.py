"""The bags are written by Foxglove's library, and not by the one that reads them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Performer, Pose, Settings, open_recording
from ik_node.geometry.axes import from_ros
from test.urdfs import turn

Writer = pytest.importorskip("mcap_ros2.writer").Writer
typesys = pytest.importorskip("rosbags.typesys")
FRAMES = list(map(Performer().frame, 5 + np.arange(10) / 50))
ROOM = Pose(np.array([1.0, 2, 0]), turn(z=1))


def parts(pose, names):
    values = pose.values()
    return {names[0]: dict(zip("xyz", values, strict=False)), names[1]: dict(zip("xyzw", values[3:], strict=True))}


def transform(pose, parent, child):
    return {
        "header": {"frame_id": parent},
        "child_frame_id": child,
        "transform": parts(pose, ("translation", "rotation")),
    }


def whole_frames(poses):
    yield (
        "/me/trackers",
        "tf2_msgs/msg/TFMessage",
        {"transforms": [transform(pose, "", name) for name, pose in poses.items()]},
    )


def role_topics(poses):
    for name, pose in poses.items():
        yield f"/trackers/{name}", "geometry_msgs/msg/PoseStamped", {"pose": parts(pose, ("position", "orientation"))}


def drivers(poses):
    head, left, right = (ROOM.inverse() @ pose for pose in poses.values())
    yield "/tf", "tf2_msgs/msg/TFMessage", {"transforms": [transform(head, "room", "LHR-1")]}
    yield "/vive", "geometry_msgs/msg/TransformStamped", transform(left, "room", "any")
    y_up = parts(from_ros(right, "openxr"), ("position", "orientation"))
    yield "/vrpn/pose", "geometry_msgs/msg/PoseStamped", {"header": {"frame_id": "room"}, "pose": y_up}
    yield "/tf_static", "tf2_msgs/msg/TFMessage", {"transforms": [transform(ROOM, "world", "room")]}


DRIVERS = {
    "head": {"frame": "LHR-1"},
    "left_hand": {"topic": "/vive"},
    "right_hand": {"topic": "vrpn/pose", "axes": "openxr"},
}


def write(path, messages):
    store, schemas = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE), {}
    with path.open("wb") as file, Writer(file) as writer:
        for frame in FRAMES:
            for index, (topic, kind, message) in enumerate(messages(frame.poses)):
                if kind not in schemas:
                    schemas[kind] = writer.register_msgdef(kind, store.generate_msgdef(kind, ros_version=2)[0])
                writer.write_message(topic, schemas[kind], message, round(1e9 * frame.time) + 1000 * index)
    return path


@pytest.mark.parametrize("messages", [whole_frames, role_topics, drivers])
def test_a_bag_gives_the_frames_that_the_node_would_have_had(messages, tmp_path):
    settings = Settings().updated({"trackers": DRIVERS if messages is drivers else {}})
    for found, frame in zip(open_recording(write(tmp_path / "a.mcap", messages), settings), FRAMES, strict=True):
        assert found.time == pytest.approx(frame.time - 5, abs=1e-4)
        for name, pose in frame.poses.items():
            assert_allclose(np.vstack(found.poses[name]), np.vstack(pose), atol=1e-9)


def test_the_operators_triggers_are_replayed_as_grips(tmp_path):
    def messages(poses):
        yield from whole_frames(poses)
        yield "/me/joy", "sensor_msgs/msg/Joy", {"axes": [0.0] * 5 + [-0.5]}
        yield "/other/joy", "sensor_msgs/msg/Joy", {"axes": [-1.0] * 6}

    frames = list(open_recording(write(tmp_path / "a.mcap", messages)))
    assert [frame.grips for frame in frames] == [{"left": 0, "right": 0.5}] * len(FRAMES)


def test_what_is_wrong_with_a_bag_is_named(tmp_path):
    path = write(tmp_path / "a.mcap", drivers)
    with pytest.raises(IkError, match=r"no trackers.*/vrpn/pose"):
        open_recording(path)
    with pytest.raises(IkError, match="no transform leads from 'room' to 'map'"):
        list(open_recording(path, Settings().updated({"trackers": DRIVERS, "node.world_frame": "map"})))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(IkError, match="not a readable ROS 2 bag"):
        open_recording(path)
