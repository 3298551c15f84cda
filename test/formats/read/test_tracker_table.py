import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Performer, Pose, Settings, open_recording, pipeline_for, rest_configuration
from ik_node.formats.read.tracker_log import TrackerLog
from ik_node.geometry.axes import AXES, from_ros
from test.actor import LYING, Actor
from test.tables import write_table
from test.urdfs import PLANAR_ARM, load

FRAMES = list(map(Performer().frame, 20.1 + np.arange(20) / 60))


def values(recording):
    return [
        [frame.time, *(v for name in sorted(frame.poses) for v in frame.poses[name].values())] for frame in recording
    ]


def by_row(change):
    return lambda text: "\n".join(",".join(change(line.split(","))) for line in text.splitlines())


def in_body(change):
    return lambda text: text.partition("\n")[0] + "\n" + change(text.partition("\n")[2])


HABITS = {
    "semicolons and decimal commas": lambda text: in_body(lambda body: body.replace(".", ","))(text.replace(",", ";")),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "capitals": str.upper,
    "a byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "a title": lambda text: "Take 3, second time round\n\n" + text,
    "columns reversed": by_row(lambda cells: cells[::-1]),
    "quotes": by_row(lambda cells: [f'"{cell}"' for cell in cells]),
    "a column of notes": by_row(lambda cells: [*cells, "note"]),
    "a unit in words": lambda text: text.replace("time", "Time (Seconds)").replace("head.x", "head.x [metres]"),
    "a unit after an underscore": lambda text: text.replace("time", "time_s"),
    "a row of units": in_body(lambda body: "s" + ",m,m,m,,,," * 3 + "\n" + body),
    "underscores": lambda text: text.replace("head.", "head_"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_table_as_people_save_it_gives_the_clean_ones_frames(habit, tmp_path):
    path = write_table(tmp_path / "a.csv", FRAMES)
    path.write_bytes(HABITS[habit](path.read_text()).encode())
    assert_allclose(values(open_recording(path)), values(FRAMES), atol=1e-9)


@pytest.mark.parametrize(
    ("encoding", "title"), [("cp1252", "Prise de Zoé, 20 °C"), ("shift_jis", "表ソ ボーン"), ("utf-16", "Zoé の表")]
)
def test_a_table_in_a_windows_encoding_gives_the_clean_ones_frames(encoding, title, tmp_path):
    path = write_table(tmp_path / "a.txt", FRAMES)
    path.write_bytes(f"{title}\n{path.read_text()}".replace(",", "\t").replace("\n", "\r\n").encode(encoding))
    assert_allclose(values(open_recording(path)), values(FRAMES), atol=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_links_name_keeps_its_accent(encoding, tmp_path):
    (tmp_path / "a.csv").write_text("time,link:épée.x,link:épée.y,link:épée.z\n0,1,2,3\n", encoding)
    assert open_recording(tmp_path / "a.csv").names == ["link:épée"]


def test_a_row_of_units_scales_its_columns(tmp_path):
    (tmp_path / "a.csv").write_text("time,link:a.x,link:a.y,link:a.z\n[ms],mm,Centimeters,in\n250,100,20,10\n")
    assert_allclose(values(open_recording(tmp_path / "a.csv")), [[0.25, 0.1, 0.2, 0.254, 0, 0, 0, 1]])


@pytest.mark.parametrize(("lost", "rows"), [(1, 20), (5, 19), (9, 19), (60, 19)])
def test_the_whole_rows_of_a_take_that_filled_the_disk_are_used(lost, rows, tmp_path, caplog):
    log = TrackerLog(tmp_path / "a.csv")
    for frame in FRAMES:
        log.add(frame)
    log.path.write_bytes(log.path.read_bytes()[:-lost])
    assert_allclose(values(open_recording(log.path)), values(FRAMES[:rows]), atol=1e-5)
    assert caplog.text.count("line 21: the last row is cut short") == 20 - rows


def changed(time=1, length=1, axes="ros", frames=FRAMES):
    return [
        Frame(f.time * time, {n: from_ros(Pose(p * length, r), axes) for n, (p, r) in f.poses.items()}) for f in frames
    ]


@pytest.mark.parametrize(
    ("frames", "advice", "remedy"),
    [
        (changed(time=1000), "input.time to ms", {"input.time": "ms"}),
        (changed(time=1e6), "input.time to us", {"input.time": "us"}),
        ([Frame(1.76e18 + f.time * 1e9, f.poses) for f in FRAMES], "input.time to ns", {"input.time": "ns"}),
        (changed(length=100), "input.length to cm", {"input.length": "cm"}),
        (
            [Frame(f.time, {"head": f.poses["head"]}) for f in changed(length=100)],
            "input.length",
            {"input.length": "cm"},
        ),
        (FRAMES[::-1], "not in the order", {"input.check": False}),
        *((changed(axes=real), f"axes to {real}", {"axes": real}) for real in ("openxr", "unity")),
    ],
)
def test_other_units_or_axes_are_refused_with_the_remedy(frames, advice, remedy, avatar, tmp_path):
    path, settings = write_table(tmp_path / "a.csv", frames), Settings().updated(remedy)
    with pytest.raises(IkError, match=advice):
        pipeline_for(avatar, Settings(), open_recording(path))
    recording = open_recording(path, settings)
    result = pipeline_for(avatar, settings, recording).step(next(iter(recording)))
    assert result.link_pose("head").position[2] == pytest.approx(1.57, abs=0.03)


@pytest.mark.parametrize(("real", "given", "advice"), [("openxr", "ros", "openxr or unity"), ("ros", "unity", "ros")])
def test_a_humanoids_link_targets_with_another_way_up_are_refused(real, given, advice, avatar, tmp_path):
    rest = avatar.kinematics(rest_configuration(avatar))
    poses = {f"link:{link}": rest.pose(avatar.site(link)) for link in ("left_foot", "right_foot", "left_hand")}
    recording = open_recording(write_table(tmp_path / "a.csv", changed(axes=real, frames=[Frame(0.0, poses)])))
    with pytest.raises(IkError, match=f"axes to {advice}\\."):
        pipeline_for(avatar, Settings(axes=given), recording)
    result = pipeline_for(avatar, Settings(axes=real), recording).step(next(iter(recording)))
    assert_allclose(result.link_pose("left_hand").position, poses["link:left_hand"].position, atol=1e-3)


@pytest.mark.parametrize("axes", AXES)
@pytest.mark.parametrize("heading", np.arange(8) * np.pi / 4)
def test_someone_lying_down_is_not_taken_for_other_axes(heading, axes, avatar, tmp_path):
    frames = [Frame(0.0, Actor().devices(LYING | {"heading": heading, "x": 1.5, "y": 1.5}))]
    recording = open_recording(write_table(tmp_path / "a.csv", changed(axes=axes, frames=frames)))
    assert pipeline_for(avatar, Settings(axes=axes), recording).step(next(iter(recording))).trackers


def test_a_position_in_stated_units_is_a_link_target_but_no_unnamed_device(tmp_path):
    (path := tmp_path / "a.csv").write_text("Time (ms),link:tip.x [cm],link:tip.y [cm],link:tip.z [cm]\n250,-30,60,0\n")
    recording = open_recording(path)
    result = pipeline_for(load(PLANAR_ARM), Settings(), recording).step(next(iter(recording)))
    assert_allclose([result.time, *result.link_pose("tip").position], [0.25, -0.3, 0.6, 0], atol=2e-3)
    path.write_text(path.read_text().replace("link:tip", "LHR-1"))
    with pytest.raises(IkError, match="LHR-1 has only a position"):
        open_recording(path)


def test_a_log_is_readable_after_every_row_and_takes_in_late_trackers(tmp_path):
    log = TrackerLog(tmp_path / "a.csv")
    log.add(Frame(0.0, {"head": Pose()}))
    assert len(open_recording(log.path)) == 1
    log.add(Frame(0.1, {"=x,y": Pose()}))
    assert [[bool(pose) for pose in frame.poses.values()] for frame in open_recording(log.path)] == [[1, 0], [0, 1]]
    assert open_recording(log.path).names == ["head", "=x,y"] and '"\'=x,y.x"' in log.path.read_text()
    with pytest.raises(IkError, match="never written over"):
        TrackerLog(log.path)


def test_a_second_recorder_is_refused_before_either_has_a_pose_and_an_unused_name_is_given_up(tmp_path):
    first = TrackerLog(tmp_path / "a.csv")
    with pytest.raises(IkError, match="never written over"):
        TrackerLog(tmp_path / "a.csv")
    first.close()
    assert not first.path.exists()


def test_a_pickle_is_never_loaded(tmp_path):
    (tmp_path / "motion.pkl").write_bytes(b"\x80\x04]\x94.")
    with pytest.raises(IkError, match="can run code"):
        open_recording(tmp_path / "motion.pkl")
