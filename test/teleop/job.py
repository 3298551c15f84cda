"""An operator at work, with a robot that does as it is told."""

from dataclasses import replace

import numpy as np

from ik_node import Configuration, Pose
from ik_node.model.hands import hands_of
from test.actor import HANDS_AHEAD, Actor
from test.robots import ObedientRobot, trembling
from test.urdfs import turn

DT = 0.02


class Job(ObedientRobot):
    def __init__(self, model, legs=False, take=None, settings=(), **controls):
        command = {"joints": ["spine", "arms", "hands"] + ["legs"] * legs, "blend": 0.5, "stiffness": [500.0]}
        values = {"robot": "robot", "controllers": "grip", "controls": {"enabled": True, **controls}}
        super().__init__(model, DT, take=take, command=command, **values, **dict(settings))
        self.poses, self.velocities, self.most_curl = Actor().devices(HANDS_AHEAD), [], np.inf
        is_curl = np.array(["curl" in name for name in model.joint_names])
        self.spoil_measured = lambda measured: replace(
            measured, positions=np.minimum(measured.positions, np.where(is_curl, self.most_curl, 9))
        )
        self.lost, self.is_silent, read = (), False, self.session.read
        self.session.read = lambda pad, now: self.is_silent or read(pad._replace(lost=self.lost), now)
        self.run(0.3)

    def run(self, seconds, move=lambda pose, role: pose):
        """`move` gives where each device ends up."""
        start, steps = self.poses, round(seconds / DT)
        for step in range(1, steps + 1):
            share = np.sin(np.pi / 2 * min(1.5 * step / steps, 1)) ** 2
            self.poses = {role: pose.toward(move(pose, role), share) for role, pose in start.items()}
            self.tick(lambda time: trembling(self.poses, time))
            self.velocities.append(self.session.velocity(self.now))
        return self

    def press(self, button, then=0.1):
        self.down.add(button)
        self.run(0.04).down.remove(button)
        return self.run(then)

    def move_hand(self, *shift, turning=(0, 0, 0)):
        return self.run(
            1.5,
            lambda pose, role: (
                Pose(pose.position + shift, turn(*turning) @ pose.rotation) if role == "right_hand" else pose
            ),
        )

    def grasp(self, tool=None):
        wrist = self.model.kinematics(Configuration.of(Pose(), self.positions)).pose(self.model.anatomy.arms[1].end)
        return wrist @ Pose(hands_of(self.model)["right"].grasp if tool is None else np.array(tool))

    @property
    def curl(self):
        return self.positions[self.model.joint_index("right_index_curl")]
