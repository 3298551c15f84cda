"""A simulated robot's camera. It renders in a thread of its own, and needs no display."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from typing import Any

import mujoco
import numpy as np

from ik_node.config.settings import Settings
from ik_node.devices.camera import Picture, from_pixels
from ik_node.errors import IkError, SettingsError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, from_roll_pitch_yaw
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.tree import Site
from ik_node.recording.folder import HEAD_CAMERA
from ik_node.robots.mujoco.robot import SimulatedRobot

_TILT = 1.0  # radians down from level. A humanoid's hands work far below its eyes.
_FIELD_OF_VIEW, _EYES_APART, _NEAREST = 70.0, 0.064, 0.02  # degrees from top to bottom, metres and metres
_EYE_HEIGHT = 0.45  # of a neck's length, above the base of the skull
_MOST_SHAPES = 10_000


class SimulatedCamera:
    """If a picture is due while the last is still being rendered, it is skipped."""

    def __init__(self, robot: SimulatedRobot, settings: Settings, deliver: Callable[[Picture], None]) -> None:
        """`deliver` is called in the camera's thread. Raises an IkError if OpenGL cannot start."""
        self._robot, self._deliver, name = robot, deliver, settings.simulation.camera
        self._physics = physics = copy(robot.physics)
        self._data, self._view, self._is_stereo = mujoco.MjData(physics), mujoco.MjvCamera(), settings.camera.stereo
        self._period, self._due = 1 / settings.simulation.camera_rate, 0.0
        width, height = map(round, settings.simulation.camera_size)
        self._pixels = np.empty((height, width * (1 + self._is_stereo), 3), np.uint8)
        physics.vis.global_.offheight, physics.vis.global_.offwidth = self._pixels.shape[:2]
        physics.vis.global_.fovy, physics.vis.map.znear = _FIELD_OF_VIEW, _NEAREST / physics.stat.extent
        physics.vis.quality.offsamples = physics.vis.quality.shadowsize = 0  # which a CPU could not draw in time
        physics.vis.quality.numslices, physics.vis.quality.numstacks = 14, 8
        names, self._eye = [physics.camera(index).name for index in range(physics.ncam)], None
        if name in names:
            self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, names.index(name)
        elif name == HEAD_CAMERA and robot.model.anatomy:
            self._eye, self._kinematics = _eye_of(robot.model), robot.model.kinematics(robot.model.neutral())
        else:
            raise SettingsError(
                f"simulation.camera: {unknown('camera', name, names + [HEAD_CAMERA] * bool(robot.model.anatomy))}"
            )
        self._thread = ThreadPoolExecutor(1)
        self._rendering: Future[None] = self._thread.submit(self._start)
        self._rendering.result()

    def update(self) -> None:
        """Call it after each step of physics."""
        robot = self._robot
        if robot.time < self._due or not self._rendering.done():
            return
        self._rendering.result()
        self._due, eye = max(self._due + self._period, robot.time), None
        if self._eye:
            eye = self._kinematics.at(Configuration.of(robot.true_base(), robot.joints()[0])).pose(self._eye)
        self._rendering = self._thread.submit(self._render, robot.time, robot.coordinates(), eye)

    def close(self) -> None:
        """Frees OpenGL, in the thread that has it."""
        for part in (self._context, self._opengl):
            self._thread.submit(part.free)
        self._thread.shutdown()

    def _start(self) -> None:
        try:
            self._opengl = _opengl_context()(*self._pixels.shape[1::-1])
            self._opengl.make_current()
            self._context = mujoco.MjrContext(self._physics, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # each of its libraries has errors of its own
            raise IkError(
                f"the simulator's camera cannot start OpenGL ({' '.join(str(error).split())[:100]}): install EGL, "
                "as with `apt install libegl1 libgl1-mesa-dri`, or choose another MUJOCO_GL"
            ) from None
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options = mujoco.MjvScene(self._physics, _MOST_SHAPES), mujoco.MjvOption()
        self._scene.stereo = mujoco.mjtStereo.mjSTEREO_SIDEBYSIDE if self._is_stereo else mujoco.mjtStereo.mjSTEREO_NONE

    def _render(self, time: float, coordinates: Array, eye: Pose | None) -> None:
        physics, data, scene, (height, width, _) = self._physics, self._data, self._scene, self._pixels.shape
        data.qpos[:] = coordinates
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
            stage(physics, data)
        mujoco.mjv_updateScene(physics, data, self._options, None, self._view, mujoco.mjtCatBit.mjCAT_ALL, scene)
        if eye:
            forward, left, up = eye.rotation.T
            for lens, side in zip(scene.camera, (0.5, -0.5), strict=True):
                lens.pos, lens.forward, lens.up = eye.position + side * _EYES_APART * left, forward, up
                lens.frustum_center = 0
            if physics.vis.headlight.active:
                scene.lights[0].dir = forward
        viewport = mujoco.MjrRect(0, 0, width, height)
        mujoco.mjr_render(viewport, scene, self._context)
        mujoco.mjr_readPixels(self._pixels, None, viewport, self._context)
        self._deliver(Picture(from_pixels(self._pixels[::-1].tobytes(), "rgb8", width, height, 3 * width), time))


def _opengl_context() -> Any:
    """MuJoCo's own default needs a display. EGL does not, and it uses a GPU if there is one."""
    if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
        from mujoco.egl import GLContext

        return GLContext
    return mujoco.GLContext


def _eye_of(model: Model) -> Site:
    """Just ahead of the face. Without a neck, the head is a part of the chest."""
    assert model.anatomy
    neck, site = measure(model).neck, model.anatomy.head or model.anatomy.chest
    height = neck * (_EYE_HEIGHT + (model.anatomy.head is None))
    points = (
        Pose(site.placement.translation, site.placement.rotation)
        .inverse()
        .apply(model.tree.surface(site.body, ("visuals",)))
    )
    face = points[points[:, 2] > height - neck / 2, 0].max(initial=0.0)
    return site.moved(Pose(np.array([face + _NEAREST, 0, height]), from_roll_pitch_yaw(0, _TILT, 0)))
