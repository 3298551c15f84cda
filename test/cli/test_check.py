import numpy as np
import pytest

from ik_node import Configuration, Pose, rest_configuration
from ik_node.cli.main import main
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import OutputSettings, write_motion


def table(robot, path, change):
    """`change` gives what is added to the base's position and to joints, from the time."""
    rest, samples = rest_configuration(robot), []
    for time in np.arange(90) / 60:
        added = change(time)
        base = Pose(rest.base.position + np.array([added.get(axis, 0) for axis in "xyz"]))
        samples.append(
            Sample(
                float(time),
                Configuration.of(base, rest.positions + np.array([added.get(name, 0) for name in robot.joint_names])),
            )
        )
    write_motion(path, samples, robot, OutputSettings())
    return ["check", str(path), "--robot", "robot", "--profile", "robot"]


@pytest.mark.parametrize(
    ("fault", "change", "where"),
    [
        ("limits", lambda time: {"neck_yaw": 2 * time}, "neck_yaw"),
        ("speed", lambda time: {"neck_yaw": 0.3 * (time > 1)}, "at 1.02 s, neck_yaw"),
        ("flips", lambda time: {"left_elbow": -time}, "left_elbow"),
        ("flips", lambda time: {"left_forearm_roll": -1 + 2 * (time > 1)}, "at 1.02 s"),
        ("jumps", lambda time: {"z": 0.1 * (time > 1)}, "10.00 cm"),
        ("slip", lambda time: {"x": 0.5 * time}, "50.00"),
        ("floor", lambda time: {"z": -0.02}, "20.00 mm"),
        ("self", lambda time: {"left_shoulder_roll": -0.5 * time}, "left_"),
        ("balance", lambda time: {"left_hip_pitch": 0.3 * time, "left_knee": 0.6 * time, "left_ankle_pitch": 0}, "mm"),
    ],
)
def test_each_fault_is_found_and_placed(fault, change, where, robot, tmp_path, capsys):
    assert main(table(robot, tmp_path / "a.csv", change)) == 1
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith(fault)]
    assert "FAULT" in line and where in line


def test_any_link_in_the_floor_is_a_fault(robot, tmp_path, capsys):
    """The legs point forward and up, so that the soles are far above the floor."""
    folded = {"z": -rest_configuration(robot).base.position[2], "left_hip_pitch": 1.9, "right_hip_pitch": 1.9}
    main(table(robot, tmp_path / "a.csv", lambda time: folded))
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("floor")]
    assert "FAULT in 90 frames" in line and "foot" not in line


def test_a_motion_that_was_solved_on_terrain_does_not_hover(robot, tmp_path):
    words = table(robot, tmp_path / "a.csv", lambda time: {"z": 0.3})[:-2]
    assert [main([*words, *terrain]) for terrain in ([], ["--set=scene.terrain=stairs.obj"])] == [1, 0]


def test_a_sound_motion_passes_and_is_plotted_and_a_fault_can_be_allowed(robot, tmp_path):
    pytest.importorskip("matplotlib")
    assert (
        main([*table(robot, tmp_path / "a.csv", lambda time: {"left_elbow": time}), "--plot", str(tmp_path / "a.svg")])
        == 0
    )
    assert "balance" in (tmp_path / "a.svg").read_text()
    words = table(robot, tmp_path / "a.csv", lambda time: {"z": -0.02})
    assert [main([*words, "--allow", allowed]) for allowed in ("floor", "floor=25", "floor=15")] == [0, 0, 1]
