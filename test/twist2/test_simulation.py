"""TWIST2's place in the simulator. The network here only passes the reference on, which is enough to stand."""

import numpy as np
import pytest

from ik_node import Frame, IkError, Pipeline, Settings
from ik_node.cli.main import main
from ik_node.clip import session_for
from ik_node.command.imitation import PELVIS
from ik_node.recording.episode import Episode
from ik_node.recording.frames import Frames
from ik_node.recording.writer import Ending
from test.actor import HANDS_AHEAD, Actor
from test.robots import trembling
from test.twist2.stand_in import JOINTS, STRIDE, write_policy

pytest.importorskip("mujoco")
network = pytest.importorskip("ik_node.robots.twist2.network")


def test_the_policy_drives_the_servos_at_a_table_and_episodes_record_what_it_was_told(g1, tmp_path):
    values = {"profile": "policy", "simulation.policy": write_policy(tmp_path / "policy.onnx"), "command.blend": 0.5}
    values |= {"simulation.table": True, "episodes.folder": str(tmp_path / "episodes")}
    session, poses = session_for(Pipeline(g1, Settings().updated(values)), ""), Actor().devices(HANDS_AHEAD)
    session.robot.physics.opt.gravity[2] = -0.5  # as this network cannot balance
    for time in np.arange(0, 3, 0.02):
        outcome = session.step(Frame(time, trembling(poses, time), {"left": 1.0}))
        if time == 2:
            session.episodes.start()
    session.episodes.end(Ending.SAVED)
    session.episodes.close()
    assert outcome.command_state == "engaged" and outcome.base.position[2] > 0.6
    wanted, elbow = session.result.positions, g1.joint_index("left_elbow_joint")
    assert abs(outcome.positions[elbow] - wanted[elbow]) < 0.1 < abs(wanted[elbow] - 1.2)
    assert outcome.positions[g1.joint_index("left_hand_index_0_joint")] > 0.5
    assert outcome.objects["cube"].position[2] > 0.6 and session.robot.stiffness["left_knee_joint"] == 150
    [file] = (tmp_path / "episodes").iterdir()
    assert {"pelvis.height", "neck.yaw", "left_knee_joint"} <= set(
        Frames(Episode(file), 30).features()["action"]["names"]
    )


def test_a_restart_ends_the_stride_that_was_under_way(g1, tmp_path):
    settings = Settings().updated({"profile": "policy", "simulation.policy": write_policy(tmp_path / "policy.onnx")})
    session = session_for(Pipeline(g1, settings), "")
    robot, knee = session.robot, g1.joint_index("left_knee_joint")
    robot.physics.opt.gravity[2] = 0
    for tick in range(1, 40):
        robot.send([*PELVIS, *JOINTS], STRIDE)
        robot.wait_until(0.02 * tick)
    assert robot.joints()[0][knee] > 0.9
    session.restart()
    robot.wait_until(robot.now() + 0.2)
    assert robot.joints()[0][knee] == pytest.approx(0.4, abs=0.05)


def test_the_network_sees_the_reference_the_sensors_its_last_action_and_ten_ticks_of_those(tmp_path):
    from ik_node.command.watchdog import Measured
    from test.urdfs import turn

    policy, seen = network.Network(write_policy(tmp_path / "policy.onnx")), []
    run, policy._session = policy._session.run, type("Spy", (), {})()
    policy._session.run = lambda outputs, inputs: (seen.append(inputs["seen"][0]), run(outputs, inputs))[1]
    sensed = Measured(
        0, np.zeros(29), np.array([4.0, 8, 12]), 0, turn(z=2) @ turn(y=0.2) @ turn(x=0.1), np.full(29, 20)
    )
    for _ in range(2):
        targets = policy.targets(np.array(STRIDE + [0] * 16), sensed, list(range(29)))
    np.testing.assert_allclose(targets, STRIDE[6:], atol=1e-6)
    now, past = seen[1][:127], seen[1][127:-35].reshape(10, 127)
    np.testing.assert_allclose(now[:44], [*STRIDE, 1, 2, 3, 0.1, 0.2, 0.2, 0, 0, -0.4], atol=1e-6)
    assert now[69:98].tolist() == ["ankle" not in name for name in JOINTS] and now[98] == pytest.approx(-1)
    assert (past[-1] == seen[0][:127]).all() and not past[:-1].any() and (seen[1][-35:] == now[:35]).all()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: write_policy(path, inputs=160), r"takes .*160.*but TWIST2's policy takes 1432"),
        (lambda path: write_policy(path, outputs=23), r"gives .*23.*and gives 29"),
        (lambda path: path.write_text("version https://git-lfs"), "is no ONNX file"),
        (lambda path: None, "is no file"),
    ],
)
def test_a_file_of_another_shape_is_refused(tmp_path, make, words):
    make(path := tmp_path / "policy.onnx")
    with pytest.raises(IkError, match=words):
        network.Network(str(path))


def test_the_policy_profile_is_not_simulated_without_its_policy(g1_file, capsys):
    assert main(["urdf", "--json", f"--robot={g1_file}", "--profile=policy", "--simulate"]) == 1
    assert "simulation.policy" in capsys.readouterr().err
