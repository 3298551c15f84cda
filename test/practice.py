"""An operator in the emulated headset, who does the practice scene's task."""

import time
from contextlib import suppress

import numpy as np

from ik_node import Configuration, Episode, IkError, Pose
from ik_node.model.hands import hands_of
from test.actor import HANDS_AHEAD, Actor
from test.headset import headset_at, where

SETTINGS = {"simulation.camera_size": [160, 120], "simulation.camera_rate": 15.0, "command.blend": 0.5}
RED = 0


class Operator:
    """They know where the hand and the cube are from the episode, as it is being written."""

    def __init__(self, headset, model, folder):
        self.headset, self.model, self.folder, self.poses = headset, model, folder, Actor().devices(HANDS_AHEAD)
        headset.place_grips(self.poses)

    def press(self, side, button, until):
        self.headset.press(side, button)
        time.sleep(0.25)
        self.headset.press(side, button, 0)
        return self.headset.wait_for(until)

    def engage(self):
        """Also after a hold, which a stall of a busy machine can cause."""
        deadline = time.monotonic() + 30
        while not self.headset.state.startswith("engaged"):
            assert time.monotonic() < deadline, self.headset.state
            self.press("right", "a-button", "")
            time.sleep(0.2)

    def look(self):
        """Where the grasp and the cube are, once the hand and its fingers are at rest."""
        for _ in range(150):
            self.engage()
            time.sleep(0.3)
            with suppress(IkError, KeyError):  # nothing has been written yet
                streams = Episode(self.folder / "episode_000001.unfinished.sqlite").streams
                state = streams["state"]
                recent = state.values[state.times > state.times[-1] - 0.25]
                if np.ptp(state.times) > 0.3 and np.ptp(recent, axis=0).max() < 0.02:
                    wrist = self.model.kinematics(Configuration.of(Pose(), recent[-1])).pose(
                        self.model.anatomy.arms[1].end
                    )
                    return wrist.apply(hands_of(self.model)["right"].grasp), streams["object.cube"].values[-1, :3]
        raise AssertionError(self.headset.state)

    def move_to(self, place):
        for _ in range(8):
            if np.linalg.norm(way := place - self.look()[0]) < 0.012:
                return
            start = self.poses["right_hand"]
            for share in np.linspace(0, 1, 12):
                self.poses["right_hand"] = Pose(start.position + share * way * 1.25, start.rotation)
                self.headset.place_grips(self.poses)
                time.sleep(0.03)
            time.sleep(0.3)
        raise AssertionError(f"the hand is still {way} away: {self.headset.state}")

    def squeeze(self, amount):
        self.headset.press("right", "trigger", amount)
        time.sleep(0.6)


def put_the_cube_on_the_mat(address, model, folder):
    """Gives the saved episode, in which the pictures and the objects' poses agree that it was done."""
    with headset_at(address, ["immersive-vr"]) as headset:
        operator = Operator(headset, model, folder)
        headset.wait_for("Hold the right grip and press A", 60)
        headset.press("right", "squeeze")
        operator.engage()
        for _ in range(50):
            if cube := where(headset.view()[:120], RED):
                break
        assert 0.5 < cube[0] < 0.65  # it is seen ahead and to the right
        operator.press("left", "thumbstick", "Recording episode 1")
        grasp = operator.look()[1] + [0.015, 0.005, 0.005]
        for place in (grasp + np.array([-0.02, -0.03, 0.06]), grasp):
            operator.move_to(place)
        operator.squeeze(1)
        for shift in ([0, 0.02, 0.08], [0, 0.15, 0.015]):
            operator.move_to(grasp + shift)
        operator.squeeze(0)
        operator.move_to(grasp + np.array([-0.03, 0.08, 0.1]))
        operator.press("left", "thumbstick", "Episode 1 saved")
    episode = Episode(folder / "episode_000001.sqlite")
    cube = episode.streams["object.cube"].values
    assert (
        cube[:, 2].max() - cube[0, 2] > 0.05
        and abs(cube[-1, 2] - cube[0, 2]) < 0.005
        and cube[-1, 1] - cube[0, 1] > 0.1
    )
    assert_the_cube_moved(*(episode.picture(number) for number in episode.streams["camera.head"].values[[0, -1]]))
    return episode


def assert_the_cube_moved(first, last):
    """In pictures of values from 0 to 255: from the right of the mat onto it."""
    before, after = (where(np.asarray(picture, int), RED)[0] for picture in (first, last))
    assert before > 0.6 and 0.47 < after < 0.57
