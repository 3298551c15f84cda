"""Posing by hand in the browser."""

import queue
from collections.abc import Callable
from functools import partial

import numpy as np
import viser

from ik_node.errors import IkError
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import length
from ik_node.outcome import Outcome
from ik_node.session import Session
from ik_node.teleop.posing.arcs import limit_arcs
from ik_node.teleop.posing.poser import Poser
from ik_node.viewer import legend
from ik_node.viewer.nodes import MARKS, add_lines, draw_lines, place
from ik_node.viewer.window import Stage, Window

_COLOURS = {"link": legend.LINK, "pole": legend.POLE}
_STILL = 1e-4  # metres or radians that are not worth drawing
_DOT, _NEAR_DOT = 0.008, 0.02  # of the model's size: a dot's radius, and how near to one a click must be
_NEWS_TIME = 5.0  # seconds for which an answer stays
_HINT, _NONE = "Drag a handle. Click a dot to get one there.", "(none)"


class Posing(Window):
    """A gizmo on each of the poser's handles, and buttons to save, load and blend poses."""

    doing, meanings = "Posing by hand", legend.POSING

    def __init__(self, stage: Stage) -> None:
        self.poser = poser = Poser(Session(stage.pipeline))
        super().__init__(stage, poser.result)
        self._model = stage.pipeline.model
        self._news = ""
        self._news_time = 0.0
        self._requests = queue.SimpleQueue[Callable[[], object]]()  # the page's callbacks run in threads of their own
        self._dragged = ""  # the handle that the mouse holds
        self._clicked_dot = ""  # the one dot that has arrows
        scene, gui = self.server.scene, self.server.gui
        self.gizmos = dict[str, viser.TransformControlsHandle]()
        self._dots = dict[str, viser.IcosphereHandle]()
        for number, (name, handle) in enumerate(poser.handles.items()):
            is_end = handle.kind == "end"
            gizmo = self.gizmos[name] = scene.add_transform_controls(
                f"/handles/{number}",
                0.13 * poser.size,
                line_width=4,
                disable_rotations=not is_end,
                depth_test=False,
                visible=is_end,
            )
            gizmo.on_update(partial(self.on_drag, name))
            if not is_end:
                self._dots[name] = scene.add_icosphere(
                    f"{MARKS}/dots/{number}",
                    _DOT * poser.size,
                    color=_COLOURS[handle.kind],
                    subdivisions=2,
                    cast_shadow=False,
                )
        # The dots take no clicks themselves, or they would take the pointer from a gizmo behind them.
        scene.on_click()(lambda click: self._requests.put(partial(self._choose, click)))
        self._arcs, self._shows_arcs = (
            add_lines(scene, f"{MARKS}/limits", legend.RANGE, 1.5),
            gui.add_checkbox("Joint ranges", False),
        )
        gui.add_button("Unpin all").on_click(self._later(poser.unpin))
        gui.add_button("Rest").on_click(self._later(poser.rest))
        self.name = gui.add_text("Name", "")
        gui.add_button("Save").on_click(self._later(self._save))
        self.ends = [gui.add_dropdown(label, [_NONE, *poser.saved()]) for label in ("Pose", "Blend from")]
        self.share = gui.add_slider("Blend", 0.0, 1.0, 0.01, 1.0)
        gui.add_button("Load").on_click(self._later(self._load))
        self.share.on_update(self._later(self._load))

    def advance(self, dt: float) -> None:
        was_asked, self._news_time = not self._requests.empty(), self._news_time - dt
        while not self._requests.empty():
            try:
                news = self._requests.get()()
            except IkError as error:
                news = str(error)
            self._news = str(news or "")
            self._news_time = _NEWS_TIME
        result = self.poser.step(Frame(self.poser.result.time + max(dt, 1e-3), {}))
        self._arcs.visible = self._shows_arcs.value
        drawn = None if was_asked else self._drawn
        is_same = drawn and drawn.status is result.status
        if drawn and is_same and np.abs(result.configuration.q - drawn.configuration.q).max() < _STILL:
            result = Outcome.of(drawn)
        else:
            self._move_handles(result)
        self.draw(result, (self._news_time > 0 and self._news) or _HINT, only=self.poser.pinned)

    def _move_handles(self, result: Outcome) -> None:
        for name, gizmo in self.gizmos.items():
            pose = self.poser.where(name)
            if name != self._dragged:
                place(gizmo, pose)
            if name in self._dots:
                self._dots[name].position = pose.position
                gizmo.visible = name == self._clicked_dot
        draw_lines(self._arcs, limit_arcs(self._model, result.solution.kinematics, 0.06 * self.poser.size))

    def _choose(self, click: viser.SceneClickEvent) -> None:
        misses = {
            name: length(np.cross(dot.position - click.ray_origin, click.ray_direction))
            for name, dot in self._dots.items()
        }
        if misses and misses[nearest := min(misses, key=misses.__getitem__)] < _NEAR_DOT * self.poser.size:
            self._clicked_dot = nearest

    def _later(self, act: Callable[[], object]) -> Callable[[object], None]:
        return lambda _: self._requests.put(act)

    async def on_drag(self, name: str, event: viser.TransformControlsEvent) -> None:
        """Queues a gizmo's move for the solver. It is a coroutine so that the events keep their order."""
        self._dragged = "" if event.phase == "end" else name
        if pose := Pose.from_values([*event.target.position, *np.roll(event.target.wxyz, -1)]):
            self._requests.put(partial(self.poser.drag, name, pose))
        if event.phase == "end":
            self._requests.put(partial(self.poser.let_go, name))

    def _save(self) -> str:
        name = self.poser.save(self.name.value)
        for dropdown in self.ends:
            dropdown.options = [_NONE, *self.poser.saved()]
        return f"Saved as {name}."

    def _load(self) -> str:
        name, start = ("" if each.value == _NONE else each.value for each in self.ends)
        if not name:
            return "Choose a pose first."
        self.poser.load(name, self.share.value if start else 1.0, start)
        return ""
