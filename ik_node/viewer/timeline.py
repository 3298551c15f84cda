"""A bar that shows how much of a clip is solved and where its frames are bad, and takes the mouse."""

import viser

from ik_node.geometry.smoothing import clamp
from ik_node.viewer.clip import Clip
from ik_node.viewer.legend import MISSED
from ik_node.viewer.panel import block

_MARGIN = 0.008  # of the bar's length, about 2 pixels: a band is this much longer at each end, so that it can be hit
_NOT_PRESSED = -1.0
_BAR = "position: relative; height: 14px; overflow: hidden; background: #eef0f3; cursor: pointer"
_DRAGGABLE = "user-select: none; touch-action: none"


class Timeline:
    """page.js sets a hidden slider to the share of the bar's length at which it is pressed."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._html = gui.add_html("")
        self._press = gui.add_slider("Pressed at", _NOT_PRESSED, 1.0, 1e-6, _NOT_PRESSED, visible=False)

    def pressed_frame(self, clip: Clip) -> int | None:
        """The frame that has been pressed since the last call, if any. On a red band, it is always a bad one."""
        share = self._press.value
        if not 0 <= share <= 1:
            return None
        self._press.value = _NOT_PRESSED  # type: ignore[misc]  # viser's setter is hidden from mypy
        place = share * clip.last
        bad = [round(clamp(place, run.first, run.last)) for run in clip.bad_runs]
        near = [frame for frame in bad if abs(frame - place) <= _MARGIN * clip.last]
        return min(near, key=lambda frame: abs(frame - place), default=round(place))

    def show(self, clip: Clip, shown: int) -> None:
        """With a line at the frame that is shown."""
        solved = len(clip.moments) / clip.count
        boxes = [_box(0, f"{solved:.1%}", "#c5dcf5")]
        for band in _bands(clip):
            start, end = band[0] / clip.last - _MARGIN, band[-1] / clip.last + _MARGIN
            boxes.append(_box(start, f"{end - start:.2%}", f"rgb{MISSED}", f"data-frame='{band[0]}'"))
        boxes.append(_box(shown / clip.last, "2px; margin-left: -1px", "#222"))
        bar = f"<div data-slider='{self._press._impl.uuid}' style='{_BAR}; {_DRAGGABLE}'>{''.join(boxes)}</div>"
        solving = f"Solving: {solved:.0%}. " * (not clip.is_solved)
        self._html.content = block(bar + solving + _verdict(clip))

    def clear(self) -> None:
        """For when there is no clip."""
        self._html.content = ""


def _verdict(clip: Clip) -> str:
    places = len(clip.bad_runs)
    sentences = [f"Bad frames in {places} place{'s' * (places > 1)}."] * bool(places)
    sentences += ["A bad row cuts it short."] * bool(clip.error)
    sentences += ["The batch faults it as a whole."] * bool(clip.is_doubted and clip.entry and clip.entry.time is None)
    return " ".join(sentences) or "No bad frames."


def _bands(clip: Clip) -> list[range]:
    """Runs that would touch on the bar are joined, so a long clip has no more boxes than a short one."""
    bands: list[range] = []
    for run in clip.bad_runs:
        touches = bands and run.first - bands[-1][-1] <= 2 * _MARGIN * clip.last
        bands.append(range(bands.pop().start if touches else run.first, run.last + 1))
    return bands


def _box(left: float, width: str, colour: str, attribute: str = "") -> str:
    place = f"position: absolute; height: 100%; left: {left:.2%}; width: {width}"
    return f"<div {attribute} style='{place}; background: {colour}'></div>"
