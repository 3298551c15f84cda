"""Posing by hand in the browser."""

import queue
from collections.abc import Callable
from functools import partial

import numpy as np
import viser

from ik_node.errors import IkError
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.pipeline import Pipeline
from ik_node.teleop.posing.arcs import limit_arcs
from ik_node.teleop.posing.poser import Poser
from ik_node.teleop.session import Session
from ik_node.viewer.scene import place
from ik_node.viewer.window import Window

_COLOURS = {"link": (240, 190, 30), "pole": (170, 80, 220)}
_ARC_COLOUR = (60, 120, 255)
_STILL = 1e-4  # metres or radians that are not worth drawing
_NONE = "(none)"


class Posing(Window):
    """A gizmo on each of the poser's handles, and buttons to save, load and blend poses."""

    def __init__(self, pipeline: Pipeline, host: str, port: int) -> None:
        self.poser = poser = Poser(Session(pipeline))
        super().__init__(pipeline, poser.result, host, port)
        self._model, self._note = pipeline.model, "Drag a handle. Click a ball to get one there."
        self._requests = queue.SimpleQueue[Callable[[], object]]()  # the page's callbacks run in threads of their own
        self._dragged = self._chosen = ""
        scene, gui = self.server.scene, self.server.gui
        self.gizmos, self._dots = dict[str, viser.TransformControlsHandle](), dict[str, viser.IcosphereHandle]()
        for number, (name, handle) in enumerate(poser.handles.items()):
            is_end = handle.kind == "end"
            gizmo = self.gizmos[name] = scene.add_transform_controls(
                f"/handles/{number}", 0.13 * poser.size, disable_rotations=not is_end, depth_test=False, visible=is_end
            )
            gizmo.on_update(partial(self.on_drag, name))
            if not is_end:
                dot = scene.add_icosphere(f"/dots/{number}", handle.radius, color=_COLOURS[handle.kind], opacity=0.45)
                self._dots[name] = dot
                self._dots[name].on_click(self._later(partial(setattr, self, "_chosen", name)))
        self._arcs = scene.add_line_segments("/limits", np.zeros((1, 2, 3)), colors=_ARC_COLOUR)
        self._shows_arcs = gui.add_checkbox("Joint limits", True)
        gui.add_button("Unpin all").on_click(self._later(poser.unpin))
        gui.add_button("Rest").on_click(self._later(poser.rest))
        self.name = gui.add_text("Name", "")
        gui.add_button("Save").on_click(self._later(self._save))
        self.ends = [gui.add_dropdown(label, [_NONE, *poser.saved()]) for label in ("From", "To")]
        self.share = gui.add_slider("Blend", 0.0, 1.0, 0.01, 1.0)
        for on_update in (self.ends[0].on_update, self.ends[1].on_update, self.share.on_update):
            on_update(self._later(self._blend))

    def advance(self, dt: float) -> None:
        was_asked = not self._requests.empty()
        while not self._requests.empty():
            try:
                self._requests.get()()
            except IkError as error:
                self._note = str(error)
        result = self.poser.step(Frame(self.poser.result.time + max(dt, 1e-3), {}))
        self._arcs.visible = self._shows_arcs.value
        drawn = None if was_asked else self._drawn
        if drawn and np.abs(result.configuration.q - drawn.configuration.q).max() < _STILL:
            self.draw(drawn)
            return
        for name, gizmo in self.gizmos.items():
            pose = self.poser.where(name)
            if name != self._dragged:
                place(gizmo, pose)
            if name in self._dots:
                self._dots[name].position, gizmo.visible = pose.position, name == self._chosen
        arcs = limit_arcs(self._model, result.solution.kinematics, 0.06 * self.poser.size)
        self._arcs.points = arcs.astype(np.float32)
        self.draw(result, self._note)

    def _later(self, act: Callable[[], object]) -> Callable[[object], None]:
        return lambda _: self._requests.put(act)

    async def on_drag(self, name: str, event: viser.TransformControlsEvent) -> None:
        """Queues a gizmo's move for the solver. It is a coroutine so that the events keep their order."""
        self._dragged = "" if event.phase == "end" else name
        if pose := Pose.from_values([*event.target.position, *np.roll(event.target.wxyz, -1)]):
            self._requests.put(partial(self.poser.drag, name, pose))
        if event.phase == "end":
            self._requests.put(partial(self.poser.let_go, name))

    def _save(self) -> None:
        self._note = f"saved as {self.poser.save(self.name.value)}"
        for dropdown in self.ends:
            dropdown.options = [_NONE, *self.poser.saved()]

    def _blend(self) -> None:
        start, end = ("" if each.value == _NONE else each.value for each in self.ends)
        if start and end:
            self.poser.load(end, self.share.value, start)
        elif start or end:
            self.poser.load(start or end)
