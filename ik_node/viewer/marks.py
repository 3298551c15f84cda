"""Marks that show through the model: trackers, targets and balance."""

import numpy as np
import viser

from ik_node.geometry.polygon import edges_of
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.outcome import ABOVE_FLOOR, Outcome
from ik_node.viewer.legend import BALANCE, CAPTURE_POINT, FOOTSTEP, MISSED, TRACKER
from ik_node.viewer.nodes import MARKS, Colour, add_lines, draw_lines, place
from ik_node.viewer.targets import Target

_RADIUS = 0.018  # metres


class Marks:
    """`layers` has the node of each kind, by its name on the page."""

    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        labels = ("Trackers", "Targets", "Balance")
        self.layers = {label: scene.add_frame(f"{MARKS}/{label.lower()}", show_axes=False) for label in labels}
        self._devices: dict[str, viser.FrameHandle] = {}
        self._targets: dict[str, viser.IcosphereHandle] = {}
        self._centre, self._capture_point = (
            self._ball("balance/centre", BALANCE),
            self._ball("balance/capture", CAPTURE_POINT),
        )
        self._misses = add_lines(scene, f"{MARKS}/targets/lines", MISSED)
        self._support = add_lines(scene, f"{MARKS}/balance/support", BALANCE, 2)
        self._footsteps = add_lines(scene, f"{MARKS}/balance/footsteps", FOOTSTEP)

    def show(self, result: Outcome, targets: list[Target]) -> None:
        """Moves every mark to where this result has it."""
        self._show_devices(result)
        self._show_targets(result, targets)
        self._show_balance(result)

    def _ball(self, name: str, colour: Colour) -> viser.IcosphereHandle:
        return self._scene.add_icosphere(
            f"{MARKS}/{name}", _RADIUS, color=colour, subdivisions=2, cast_shadow=False, receive_shadow=False
        )

    def _show_devices(self, result: Outcome) -> None:
        for name in result.devices.keys() - self._devices.keys():
            node = f"{MARKS}/trackers/{len(self._devices)}"
            self._devices[name] = self._scene.add_frame(
                node, axes_length=0.11, axes_radius=0.004, origin_radius=0.03, origin_color=TRACKER
            )
        for name, handle in self._devices.items():
            handle.visible = name in result.devices
            place(handle, result.devices.get(name, Pose()))

    def _show_targets(self, result: Outcome, targets: list[Target]) -> None:
        reaches = result.reaches()
        colours = {target.name: target.colour for target in targets if target.name in reaches}
        for name in colours.keys() - self._targets.keys():
            self._targets[name] = self._ball(f"targets/{len(self._targets)}", colours[name])
        for name, handle in self._targets.items():
            handle.visible = name in colours
            if name in colours:
                handle.position, handle.color = reaches[name][0], colours[name]
        draw_lines(self._misses, (reaches[name] for name, colour in colours.items() if colour == MISSED))

    def _show_balance(self, result: Outcome) -> None:
        model, lines, steps = result.solution.model, list[tuple[Array, Array]](), list[Array]()
        self._centre.position = np.append(result.centre_of_mass[:2], ABOVE_FLOOR)
        self._centre.visible = model.floating
        self._capture_point.visible = result.gait is not None
        if result.gait and model.anatomy:
            support, steps, self._capture_point.position = result.gait.drawn(model.anatomy, result.base)
            lines = edges_of(support)
        elif result.support:
            lines = edges_of(np.insert(result.support.corners, 2, ABOVE_FLOOR, axis=1))
        draw_lines(self._support, lines)
        draw_lines(self._footsteps, (edge for step in steps for edge in edges_of(step)))
