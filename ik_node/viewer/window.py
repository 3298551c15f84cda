"""The page: a scene, switches for its layers, and words that say what is happening."""

import time
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from ik_node.devices.live import avatar_sender
from ik_node.model.model import Model
from ik_node.model.roles import ROLES
from ik_node.model.shapes import Shape
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.viewer import legend, panel
from ik_node.viewer.camera import Camera
from ik_node.viewer.figure import Figure
from ik_node.viewer.marks import Marks
from ik_node.viewer.nodes import WORLD, Colour, add_lines, draw_lines
from ik_node.viewer.scenery import Scenery
from ik_node.viewer.server import start_server
from ik_node.viewer.skeleton import bones_of
from ik_node.viewer.targets import TargetJudge

REFRESH = 1 / 30  # seconds
_SKINNINGS = {"Dual quaternions": "dual", "Linear blend": "linear"}
_OPERATOR_APART = 1.0  # metres
_BELOW_CONTROLS = 1e6


@dataclass(frozen=True)
class Stage:
    """What a window shows, and where it is served."""

    pipeline: Pipeline
    input: str  # in words
    host: str
    port: int
    objects: Mapping[str, list[Shape]] = field(default_factory=dict)  # of a simulated scene, by name
    beside: Model | None = None  # a second model that follows the same input


class Window(ABC):
    """A viser server that shows results. A subclass chooses which, in `advance`, and adds its own controls."""

    doing = "Following"
    meanings: Mapping[Colour, str] = legend.FOLLOWING

    def __init__(self, stage: Stage, first: Result) -> None:
        first = Outcome.of(first)
        self.server = start_server(stage.host, stage.port)
        scene, model, settings = self.server.scene, stage.pipeline.model, stage.pipeline.settings
        self._camera = Camera(self.server, first, stage.beside)
        self._scenery = Scenery(scene, stage.pipeline, first, stage.objects)
        models = [model, *filter(None, [stage.beside])]
        self._figures = [Figure(scene, f"{WORLD}/model{number}", each) for number, each in enumerate(models)]
        self._figures[-1].node.position = self._camera.aside
        self._marks = Marks(scene)
        self._judge = TargetJudge(stage.pipeline)
        self._operator = add_lines(scene, f"{WORLD}/operator", legend.OPERATOR, 5)
        self._sender = avatar_sender(model, vmc) if (vmc := settings.output.vmc) else None
        self.facts = {"Model": f"{model.name}: {len(model.joint_names)} joints, {settings.profile} profile"}
        self.facts |= ({"Beside it": stage.beside.name} if stage.beside else {}) | {"Input": stage.input}
        self._add_panel(first, any(each.skin for each in models))
        self._drawn: Result | None = None
        self._drawn_with: object = None  # the note and the switches

    def run(self) -> None:
        """Calls `advance` up to 30 times a second, until interrupted."""
        last = time.monotonic()
        while True:
            time.sleep(max(last + REFRESH - time.monotonic(), 0.002))  # the server's thread needs a turn
            self.advance(-last + (last := time.monotonic()))

    @abstractmethod
    def advance(self, dt: float) -> None:
        """Moves on by `dt` seconds of wall time, and draws."""

    def draw(
        self, result: Result, note: str = "", beside: Result | None = None, only: Container[str] | None = None
    ) -> None:
        """Shows a result and a message, and streams it as VMC if that is set. `only` names the targets to list."""
        if self._sender:
            self._sender.send(result.solution.kinematics, time.monotonic())
        shows = {label: checkbox.value for label, checkbox in self._switches.items()}
        operator = result.operator if shows.get("Operator") else None
        operator_place = result.base.position - _OPERATOR_APART * self._camera.left
        bases = [result.base.position] + [operator_place] * bool(operator)
        bases += [beside.base.position + self._camera.aside] if beside else []
        with self.server.atomic():
            if shows.get("Camera follows"):
                self._camera.follow(bases, REFRESH)
            if result is self._drawn and self._drawn_with == (note, shows, self.skinning.value):
                return
            self._drawn = result
            self._drawn_with = note, shows, self.skinning.value
            self._camera.world.visible = True
            for label, node in self._layers.items():
                node.visible = shows[label]
            for figure, shown in zip(self._figures, filter(None, (result, beside)), strict=False):
                if figure.skin:
                    figure.skin.method = _SKINNINGS[self.skinning.value]
                figure.show(shown.solution.kinematics)
                figure.show_capsules(shows["Capsules"])
            self._scenery.show(outcome := Outcome.of(result))
            self._marks.show(outcome, targets := self._judge.targets(outcome, only))
            draw_lines(self._operator, bones_of(operator, operator_place) if operator else ())
            self._heading.content = panel.heading(self.facts, panel.state_of(outcome, self.doing))
            self.readout.content = panel.readout(targets, note)

    def draw_nothing(self, state: str, note: str) -> None:
        """Empties the scene, and says why."""
        self._drawn = None
        self._camera.world.visible = False
        self._heading.content = panel.heading(self.facts, state)
        self.readout.content = panel.readout([], note)

    def _add_panel(self, first: Outcome, has_skin: bool) -> None:
        gui, is_posed = self.server.gui, self.meanings is legend.POSING
        # Sharing would send the scene to a third party.
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._heading = gui.add_html("", order=-1)
        self.readout = gui.add_html("", order=_BELOW_CONTROLS - 1)
        self._layers = self._marks.layers | ({"Obstacles": self._scenery.obstacles} if self._scenery.obstacles else {})
        is_capture = bool(first.operator and first.operator.is_skeleton and len(first.devices) == len(ROLES))
        usual = dict.fromkeys(self._layers, True) | {"Trackers": not is_capture, "Capsules": False}
        usual |= {} if is_posed else {"Operator": is_capture, "Camera follows": True}
        with gui.add_folder("Show", order=_BELOW_CONTROLS, expand_by_default=False):
            self._switches = {label: gui.add_checkbox(label, is_on) for label, is_on in usual.items()}
            self.skinning = gui.add_dropdown("Skinning", list(_SKINNINGS), visible=has_skin)
        with gui.add_folder("Legend", order=_BELOW_CONTROLS + 1):
            walking = legend.WALKING if first.command_state and first.solution.model.floating else {}
            gui.add_html(panel.legend({**legend.TARGETS, **self.meanings, **walking, **legend.COLLISION}))
