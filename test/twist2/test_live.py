"""A session that commands TWIST2 in real time, through the adapter's process and a real Redis server."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from ik_node import Frame, IkError, Pipeline, Session, Settings
from ik_node.config.resolve import COMMANDING, resolve
from ik_node.control import Phase
from ik_node.operator.gamepad import GRIPS, Gamepad
from ik_node.robots.twist2.link import check_link, open_twist2
from test.actor import HANDS_AHEAD, Actor
from test.robots import trembling
from test.twist2.stand_in import LEFT, RIGHT, obeying, wait_until

VALUES = {"profile": "policy", "command.message": "twist2", "command.blend": 0.5, "controls.enabled": True}


class Operator:
    def __init__(self, model, port):
        settings = Settings().updated(VALUES | {"twist2.port": port, "unitree.hands": "dex3"})
        profile = resolve(settings, model, COMMANDING)
        self.robot = open_twist2(profile)
        self.session = Session(Pipeline(profile), self.robot)
        self.poses = Actor().devices(HANDS_AHEAD)

    def step(self):
        buttons = tuple(button == GRIPS[1] for button in range(11))
        self.session.read(Gamepad((0, 0, 0, 0, -1, 0), buttons))
        self.session.drive((0.5, 0, 0))
        self.session.step(Frame(now := time.monotonic(), trembling(self.poses, now)))

    def walk(self):
        """A busy computer may have held it."""
        self.step()
        with suppress(IkError):
            self.session.engage()

    def is_refused(self, words):
        try:
            return self.session.phase is not Phase.FOLLOWING and not self.session.engage()
        except IkError as refusal:
            return words in str(refusal)

    def close(self):
        self.robot.close()


@pytest.mark.slow
def test_it_walks_and_grasps_and_each_fault_on_the_way_holds_it(g1, server):
    with closing(Operator(g1, server.port)) as operator:
        wait_until(lambda: operator.is_refused("TWIST2 sends no state"), operator.step)
        with obeying(server) as twist2:
            wait_until(server.walks, operator.walk)
            assert max(server.get(LEFT)) > 1 and max(map(abs, server.get(RIGHT))) < 0.1

            twist2.is_frozen = True
            wait_until(lambda: operator.is_refused("stale") and not server.walks(), operator.step)
            twist2.is_frozen = False
            wait_until(server.walks, operator.walk)
            twist2.pitch = 1.2
            wait_until(lambda: operator.is_refused("fallen") and server.stands(), operator.step)
            twist2.pitch = 0.0
            wait_until(server.walks, operator.walk)

            wait_until(server.stands)  # the solver has stalled
            server.close()
            wait_until(lambda: operator.is_refused("does not answer"), operator.step)
            server.start()
            wait_until(server.stands, operator.step)
            wait_until(server.walks, operator.walk)

            operator.robot.process.kill()
            wait_until(lambda: operator.is_refused("adapter has stopped") and server.stands(), operator.step)


@pytest.mark.slow
def test_an_adapter_that_stalls_is_replaced_for_long_enough_to_stand(g1, server):
    with obeying(server), closing(Operator(g1, server.port)) as operator:
        wait_until(server.walks, operator.walk)
        operator.robot.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: operator.is_refused("adapter has stopped") and server.stands(), operator.step)


def test_an_adapter_that_is_killed_while_it_stops_still_leaves_a_stand(g1, server):
    with obeying(server), closing(Operator(g1, server.port)) as operator:
        wait_until(server.walks, operator.walk)
        operator.robot.process.terminate()
        wait_until(lambda: "told to stop" in operator.robot.read().fault)
        operator.robot.process.kill()
    assert server.stands()


SOLVER = """
import sys
from ik_node import Model
from test.twist2.test_live import Operator
operator = Operator(Model.load(sys.argv[1]), int(sys.argv[2]))
while True:
    operator.walk()
"""


def test_the_robot_stands_when_the_solvers_whole_process_group_is_killed(g1_file, server):
    words = [sys.executable, "-c", SOLVER, str(g1_file), str(server.port)]
    with obeying(server), subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as solver:
        try:
            wait_until(server.walks, seconds=60)
        finally:
            os.killpg(solver.pid, signal.SIGKILL)
        solver.stdout.read()  # which ends when the adapter does
    assert server.stands()


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"command.message": "array"}, "servos alone would not balance"),
        ({"profile": "robot"}, "needs `profile: policy`"),
        ({"unitree.hands": "inspire"}, "only Dex3"),
        ({"command.joints": ["arms"]}, "leaves out the legs"),
        ({"command.joints": ["legs", "spine"]}, "must be the G1's 29"),
        ({"collision.obstacles.wall.size": [1, 1, 1]}, "no obstacle"),
    ],
)
def test_settings_that_twist2_cannot_keep_are_refused(g1, values, words):
    with pytest.raises(IkError, match=words):
        check_link(resolve(Settings().updated(VALUES | values), g1, COMMANDING))


def test_a_g1s_arms_keep_to_a_persons_ranges_but_its_wrists_roll_freely(g1):
    limits = resolve(Settings().updated(VALUES | {"envelope.shoulder": 0.5, "envelope.wrist": 0.3}), g1).model.limits
    narrowed = {
        name: upper
        for name, upper, was in zip(g1.joint_names, limits.upper, g1.limits.upper, strict=True)
        if upper != was
    }
    parts = {"shoulder_yaw": 0.5, "wrist_pitch": 0.3, "wrist_yaw": 0.3}
    assert narrowed == {f"{side}_{part}_joint": most for side in ("left", "right") for part, most in parts.items()}


def test_another_robot_is_refused(robot):
    with pytest.raises(IkError, match="TWIST2 drives a G1"):
        open_twist2(resolve(Settings().updated(VALUES), robot, COMMANDING))
