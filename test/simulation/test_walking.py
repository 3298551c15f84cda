"""The bundled robot walks in MuJoCo. Every check is on the true motion, which the controller never sees."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node import Frame, IkError, Model, Pipeline, Pose, Settings
from ik_node.command.commander import Commander
from ik_node.operator.gamepad import GRIPS, STICKS, A, Gamepad
from ik_node.teleop.take import replay, take_settings
from test.actor import HANDS_AHEAD, SQUATTING, STANDING, Actor, mix, path
from test.robots import commanding_pipeline, trembling

mujoco = pytest.importorskip("mujoco")
from benchmarks import walking as benchmark  # noqa: E402
from ik_node.robots.mujoco.loop import SimulatedSession  # noqa: E402
from ik_node.robots.mujoco.mjcf import to_mjcf  # noqa: E402

RATE, SCALE = 25, 0.72 / 0.923  # frames a second; the robot's hip height over the actor's
POSES = Actor().devices(HANDS_AHEAD)


class Trial:
    def __init__(self, model, scene="", **values):
        settings = Settings().updated({"profile": "robot", "command.blend": 0.5} | values)
        self.session, self.results = SimulatedSession(Pipeline(model, settings), scene), []
        self.physics, self.data = self.session.robot.physics, self.session.robot._data

    def run(self, seconds, poses_at=lambda time: POSES):
        """Gives the new results. The time is from the start of the trial."""
        first = len(self.results)
        for time in (first + np.arange(round(seconds * RATE))) / RATE:
            poses = poses_at(time)
            seen = trembling({role: pose for role, pose in poses.items() if pose}, time)
            self.results.append(self.session.step(Frame(time, poses | seen)))
        return self.results[first:]

    def driven(self, *velocity):
        def poses_at(time):
            self.session.drive(velocity, time)
            return POSES

        return poses_at

    def push(self, degrees, speed):
        self.data.qvel[:2] += speed * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    @property
    def place(self):
        base = self.results[-1].base
        return np.array([*base.position[:2], np.arctan2(*base.rotation[1::-1, 0])])

    def stands(self):
        last = self.results[-RATE // 2 :]
        moved = max(np.ptp(path(last, foot), axis=0).max() for foot in ("left_foot", "right_foot"))
        return moved < 0.002 and last[-1].base.position[2] > 0.6 and len(last[-1].planted) == 2


def at(x=0.0, y=0.0, heading=0.0):
    """The operator, where that place is at the robot's scale."""
    place = Pose(np.array([x, y, 0]) / SCALE, Rotation.from_euler("z", heading).as_matrix())
    return {role: place @ pose for role, pose in POSES.items()}


@pytest.mark.parametrize(
    "goal", [(1.2, 0, 0), (-0.7, 0, 0), (0, 0.5, 0), (0.5, -0.3, -1.6)], ids=["ahead", "back", "aside", "round"]
)
@pytest.mark.slow
def test_it_walks_to_the_operators_place_and_heading_and_stands_there(robot, goal):
    trial = Trial(robot)
    results = trial.run(8, lambda time: at(*np.multiply(goal, np.clip((time - 1) / 3, 0, 1))))
    assert trial.stands() and {result.command_state for result in results[2:]} == {"engaged"}
    assert trial.place == pytest.approx(goal, abs=0.12)
    from_chest = [(each.link_pose("torso").inverse() @ each.link_pose("left_hand")).position for each in results[50:]]
    assert np.ptp(from_chest, axis=0).max() < 0.08  # as the operator's, the hand is carried along


def test_it_does_not_step_for_an_operator_who_looks_round_and_squats(robot):
    actor, looking = Actor(), HANDS_AHEAD | {"heading": 0.5}

    def poses_at(time):
        turned = mix(mix(HANDS_AHEAD, looking, time - 1), HANDS_AHEAD, time - 2)
        return actor.devices(mix(mix(turned, SQUATTING, time - 3), STANDING, time - 4.5))

    results = Trial(robot).run(6, poses_at)
    assert path(results, "pelvis")[:, 2].min() < 0.55
    assert max(np.ptp(path(results, foot)[:, 2]) for foot in ("left_foot", "right_foot")) < 0.002


@pytest.mark.parametrize("jump", [{"x": 1.2}, {"heading": 2.0}], ids=["shift", "turn"])
@pytest.mark.slow
def test_it_stays_where_it_is_when_the_headset_is_recentred(robot, jump):
    results = Trial(robot).run(7, lambda time: at(**jump) if time > 1 else POSES)
    assert np.ptp(path(results, "left_foot"), axis=0).max() < 0.005


@pytest.mark.parametrize("degrees", [0, 90, 180, 235])
@pytest.mark.slow
def test_a_small_push_is_met_by_the_ankles_and_a_large_one_by_steps(robot, degrees):
    trial = Trial(robot)
    trial.run(0.6)
    trial.push(degrees, 0.2)
    assert np.ptp(path(trial.run(1.2), "right_foot"), axis=0).max() < 0.005
    trial.push(degrees, 0.65)
    assert np.ptp(path(trial.run(1.5), "right_foot"), axis=0).max() > 0.05
    trial.run(2)
    way = [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]
    assert trial.stands() and trial.place[:2] @ way > 0.1  # it does not walk back into whoever pushed it


@pytest.mark.parametrize("change", ["load", "uphill", "downhill", "soft servos", "stiff servos"])
@pytest.mark.slow
def test_it_walks_when_the_world_is_not_as_it_was_told(robot, change, tmp_path):
    tilt = {"uphill": -0.06, "downhill": 0.06}.get(change, 0)
    (scene := tmp_path / "scene.xml").write_text(to_mjcf(robot).replace('"plane"', f'"plane" euler="0 {tilt} 0"'))
    trial, torso = Trial(robot, scene), robot.site("torso").body
    if change == "load":
        trial.physics.body_mass[torso] += 6
        trial.physics.body_ipos[torso, 0] -= 0.06
    gain = {"soft servos": 0.75, "stiff servos": 1.3}.get(change, 1)
    trial.physics.actuator_gainprm[:, 0] *= gain
    trial.physics.actuator_biasprm[:, 1:3] *= gain
    trial.run(1)
    trial.run(3, trial.driven(0.4, 0, 0))
    trial.run(3)
    assert trial.stands() and trial.place[:2] == pytest.approx([1.35, 0], abs=0.2)


@pytest.mark.parametrize("seconds", [2.0, 2.2], ids=str)
def test_a_hold_in_mid_stride_ends_on_both_feet_and_it_goes_on_balancing(robot, seconds):
    trial, lost = Trial(robot), POSES | {"head": None}
    trial.run(seconds, trial.driven(0.6, 0, 0))
    trial.session.engage = lambda: "holding"  # a simulation would engage again by itself
    trial.session.hold("the test says so")
    held_at = trial.place
    trial.run(2, lambda time: lost)
    assert trial.stands() and trial.place[0] - held_at[0] < 0.6
    trial.push(0, 0.7)
    trial.run(2.5, lambda time: lost)
    assert trial.stands() and trial.session.supervisor.state.startswith("holding")


def test_a_fall_is_named_and_stops_the_commands(robot):
    trial = Trial(robot)
    trial.run(0.5)
    trial.push(90, 3.0)
    assert "fallen" in trial.run(2)[-1].command_state
    targets = trial.data.ctrl.copy()
    trial.run(0.5)
    assert np.array_equal(trial.data.ctrl, targets) and trial.session.tick(trial.session.robot.now()) is None


def test_a_velocity_lapses_and_is_kept_to_the_top_speed(robot):
    trial = Trial(robot, **{"command.walk_speed": 0.3})
    trial.run(0.5, trial.driven(np.nan, np.inf, 0))
    trial.run(4, trial.driven(50, 0, 0))
    assert 0.7 < trial.place[0] < 4 * 0.3
    trial.run(4)
    assert trial.stands() and trial.place[0] < 1.9


def test_the_sticks_walk_it_for_an_operator_who_stays_put(robot):
    trial, axes = Trial(robot, **{"controls.enabled": True}), [0.0] * 6

    def poses_at(time):
        axes[STICKS[0][1]] = axes[STICKS[1][0]] = float(0.5 < time < 3.5)
        down = (GRIPS[1], A) if 0.05 < time < 0.15 else (GRIPS[1],)  # an operator who has buttons must engage
        trial.session.read(Gamepad(tuple(axes), tuple(button in down for button in range(11))), time)
        return POSES

    trial.run(6, poses_at)
    # 0.3 m/s and 0.5 rad/s for 3 s are an arc of 0.6 m radius.
    assert trial.stands() and trial.place == pytest.approx([0.6 * np.sin(1.5), 0.6 * (1 - np.cos(1.5)), 1.5], abs=0.12)


def test_it_walks_by_an_imu_in_its_chest_while_its_waist_turns(robot):
    trial, actor, body = Trial(robot), Actor(), robot.site("torso").body
    read, last = trial.session.robot.sensors.read, np.zeros(3)

    def read_in_chest(now):
        mujoco.mj_forward(trial.physics, trial.data)
        mujoco.mj_objectVelocity(trial.physics, trial.data, mujoco.mjtObj.mjOBJ_XBODY, body, twist := np.zeros(6), 0)
        force, last[:] = (twist[3:] - last) * 250 + [0, 0, 9.81], twist[3:]
        to_base = trial.data.xmat[1].reshape(3, 3).T
        return replace(read(now), gyroscope=to_base @ twist[:3], accelerometer=to_base @ force, imu_link="torso")

    def poses_at(time):
        trial.session.drive((0.4 * (time < 3), 0, 0), time)
        return actor.devices(HANDS_AHEAD | {"lumbar_bend": 0.2 * np.sin(5 * min(time, 3)) ** 2})

    trial.session.robot.sensors.read = read_in_chest
    last_result = trial.run(5.5, poses_at)[-1]
    assert trial.stands() and trial.place[:2] == pytest.approx([1.2, 0], abs=0.2)
    assert last_result.gait.base.position[:2] == pytest.approx(trial.place[:2], abs=0.05)


def test_walking_keeps_every_range_and_speed_and_replays_from_its_take(robot, tmp_path):
    trial, sent = Trial(robot, **{"command.take": str(take := tmp_path / "walk.take")}), []
    session = trial.session
    write = session.robot.write
    session.robot.write = lambda command: sent.append(command) or write(command)
    trial.run(2, trial.driven(0.5, 0, 0.3))
    trial.push(180, 0.6)
    trial.run(1)
    commands = np.array([command.positions for command in sent if command])
    assert (np.abs(np.diff(commands, axis=0)) * 250 <= robot.limits.speed + 1e-6).all()
    assert ((robot.limits.lower <= commands) & (commands <= robot.limits.upper)).all()
    upper_body = [not any(part in name for part in ("hip", "knee", "ankle")) for name in robot.joint_names]
    assert np.abs(np.diff(commands[:, upper_body], 2, axis=0)).max() * 250**2 <= 80 + 1e-6
    session.take.close()
    again = replay(take, commanding_pipeline(robot, Settings().updated(take_settings(take))))
    assert np.array([command.positions for _, command, _ in again]) == pytest.approx(commands, abs=1e-6)


def test_a_take_of_version_1_still_replays(robot, tmp_path):
    settings = {"profile": "robot", "command.joints": ["legs"], "command.stiffness": [500], "command.steps": True}
    engagement = {"number": 1, "positions": [0.1] * len(robot.joint_names), "joints": list(range(19, 31))}
    control = {"phase": "following", "engagement": engagement, "measured": [], "scale": 1.0, "targets": None}
    poses = {role: [part.tolist() for part in pose] for role, pose in POSES.items()}
    lines = [{"version": 1, "settings": settings}, {"step": [0.0, poses, {}, {}], "control": control}]
    lines += [{"tick": [0.01, None], "control": {}}, {"tick": [0.02, [0.0, 0.1, 0.0]], "control": {}}]
    (take := tmp_path / "old.take").write_text("".join(json.dumps(line) + "\n" for line in lines) + " \n")
    again = replay(take, commanding_pipeline(robot, Settings().updated(take_settings(take))))
    assert [command.positions for _, command, _ in again] == [pytest.approx(np.full(12, 0.1), abs=0.03)] * 2


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"model.joints.left_ankle_roll.lock": 0}, "left ankle does not both pitch and roll"),
        ({"model.joints.right_knee.speed": 1}, "right_knee may do 1 rad/s"),
        ({"model.joints.right_knee.acceleration": 20}, "right_knee.acceleration is set"),
        ({"model.joints.left_hip_roll.upper": 0.2}, "left_hip_roll.upper is set"),
        ({"hand_speed": 0.6}, "hand_speed is lower"),
    ],
)
@pytest.mark.slow
def test_a_robot_that_cannot_walk_says_why_and_stands(values, reason, caplog):
    trial = Trial(Model.load("robot", Settings().updated(values).model), **values)
    results = trial.run(2, lambda time: at(x=0.5 * time))
    assert reason in caplog.text and trial.stands() and np.ptp(path(results, "left_foot"), axis=0).max() < 0.005


def test_a_foot_target_that_comes_later_holds_a_walking_robot(robot):
    trial = Trial(robot)
    trial.run(0.5)
    last = trial.run(1, lambda time: POSES | {"link:left_foot": Pose(np.array([0.2, 0.1, 0.06]))})[-1]
    assert "places its own feet" in last.command_state and trial.stands()


def test_feet_that_have_targets_from_the_start_follow_them(robot):
    def poses_at(time):
        left = Pose(np.array([0.1 * (time > 1), 0.095, 0.06]))
        return {"link:left_foot": left, "link:right_foot": Pose(np.array([0, -0.095, 0.06]))}

    last = Trial(robot).run(7, poses_at)[-1]
    assert last.link_pose("left_foot").position == pytest.approx([0.1, 0.095, 0.06], abs=0.03)


@pytest.mark.parametrize(
    ("spoilt", "reason"), [({"velocities": None}, "velocities"), ({"accelerometer": np.zeros(3)}, "acceleration")]
)
def test_it_is_not_engaged_without_what_walking_must_sense(robot, spoilt, reason):
    trial = Trial(robot)
    read = trial.session.robot.sensors.read
    trial.session.robot.sensors.read = lambda now: replace(read(now), **spoilt)
    state = trial.run(0.2)[-1].command_state
    assert state.startswith("idle: walking needs") and reason in state


@pytest.mark.parametrize(
    ("values", "message"),
    [({"damping": []}, "command.damping"), ({"rate": 100}, "command.rate"), ({"message": "trajectory"}, "trajector")],
)
def test_settings_that_cannot_walk_are_refused(robot, values, message):
    command = {"message": "array", "joints": ["legs"], "stiffness": [500], "damping": [10], "steps": True} | values
    pipeline = commanding_pipeline(robot, Settings().updated({"profile": "robot", "command": command}))
    with pytest.raises(IkError, match=message):
        Commander(pipeline.profile)


@pytest.mark.parametrize("noise", [0, 1])
def test_the_sensors_have_noise_and_bias_unless_they_are_made_exact(robot, noise):
    trial = Trial(robot, **{"simulation.noise": noise})
    readings = [trial.session.robot.sensors.read(0.0) for _ in range(2000)]  # of a robot that has not moved
    assert np.std([each.positions[0] for each in readings]) == pytest.approx(2e-4 * noise, rel=0.1)
    assert np.mean([each.gyroscope[2] for each in readings]) == pytest.approx(0.003 * noise, rel=0.15)


def test_its_head_is_no_counterweight_while_it_reaches_overhead(robot):
    overhead, actor = HANDS_AHEAD | {"shoulder_raise": 1.2, "elbow": 0.4}, Actor()
    last = Trial(robot).run(4, lambda time: actor.devices(mix(HANDS_AHEAD, overhead, time / 2)))[-1]
    assert last.link_pose("left_hand").position[2] > 1.4 and last.link_pose("head").rotation[2, 2] > 0.98


def test_it_walks_on_servos_so_soft_that_their_targets_are_far_from_the_joints(robot, tmp_path):
    spec = mujoco.MjSpec.from_string(to_mjcf(robot))
    for servo in spec.actuators:
        for part, (stiffness, damping) in {"hip": (100, 2), "knee": (150, 4), "ankle": (40, 2)}.items():
            if part in servo.target:
                servo.gainprm[0], servo.biasprm[1:3] = stiffness, (-stiffness, -damping)
    (scene := tmp_path / "scene.xml").write_text(spec.to_xml())
    trial = Trial(robot, scene, **{"command.following_error": 0.3})
    results = trial.run(3, trial.driven(0.4, 0, 0))
    assert {result.command_state for result in results} == {"engaged"} and trial.place[0] > 0.6


def test_a_leg_that_cannot_follow_the_gait_is_named(robot):
    trial = Trial(robot, **{"command.following_error": 0.15})
    trial.run(0.5)
    jammed = trial.physics.joint("left_hip_yaw").dofadr[0]
    trial.physics.dof_frictionloss[jammed], trial.physics.dof_solimp[jammed, :2] = 1e4, 0.9999
    states = {result.command_state for result in trial.run(1.5, trial.driven(0, 0, 1.5))}
    assert any("following error: left_hip_yaw" in state for state in states)


def test_a_velocity_from_before_engaging_does_not_set_it_off(robot):
    trial = Trial(robot, **{"simulation.engage": False})
    trial.run(0.2, trial.driven(1, 0, 0))
    trial.session.engage()
    assert np.ptp(path(trial.run(1.5), "left_foot"), axis=0).max() < 0.005 and trial.stands()


def test_it_starts_standing_when_its_first_targets_are_near_the_floor(robot):
    targets = {
        "link:left_hand": Pose(np.array([0.2, 0.27, 0.18])),
        "link:right_hand": Pose(np.array([0.2, -0.27, 0.18])),
    }
    results = Trial(robot).run(5, lambda time: targets)
    assert results[0].base.position[2] > 0.68 and results[-1].link_pose("left_hand").position[2] < 0.25
    assert np.ptp(path(results, "left_foot"), axis=0).max() < 0.005


@pytest.mark.parametrize(("chosen", "speed"), [({}, 0.4), ({"command.walk_speed": 0.7}, 0.7)], ids=str)
def test_a_real_robot_walks_slowly_unless_its_speed_is_raised(robot, chosen, speed):
    settings = Settings().updated({"profile": "robot"} | chosen)
    command = {"message": "array", "joints": ["legs"], "stiffness": [500], "damping": [10], "steps": True}
    pipeline = commanding_pipeline(robot, settings.updated({"command": command}))
    assert Commander(pipeline.profile)._biped.top_speed == pytest.approx(speed)


def test_the_benchmark_makes_it_walk_and_can_push_it_over(robot):
    assert 0.7 < benchmark.top_speed(robot, "", seconds=1.0) < 1.2
    assert not benchmark.Trial(robot, "").survives(0.2, 0.0, np.array([0, 120.0, 0]))
