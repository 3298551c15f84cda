"""What is written, apart from the writers, so that a pipeline need not import those."""

from dataclasses import dataclass

from ik_node.errors import SettingsError
from ik_node.schema import setting

_LAYOUTS = "none", "beyondmimic", "mjlab", "holosoma", "protomotions", "gmr"


@dataclass(frozen=True)
class OutputSettings:
    """The `output.*` settings: which joints to write, at what rate, and where to stream them."""

    rate: float | None = setting(
        None, "Write this many samples a second. The default is one for each frame.", within=(1, 2000)
    )
    joints: tuple[str, ...] = setting(
        (), "Write these joints, in this order. The default is all, from the root outward."
    )
    layout: str = setting("none", "Write a trainer's arrays, at its rate and in its order.", choices=_LAYOUTS)
    solve: str = setting(
        "auto",
        "`whole` optimises all of a clip's frames together; `causal` solves each from those before it. `auto` is "
        "`whole` for a layout.",
        choices=("auto", "whole", "causal"),
    )
    ballistic: bool = setting(True, "Whether the flights of a clip that is solved whole are made to obey gravity.")
    start: float = setting(0.0, "Leave out a recording's frames before this many seconds.", within=(0, 1e6))
    end: float | None = setting(None, "Leave out those after this many seconds.", within=(0, 1e6))
    vmc: str = setting("", "Stream a humanoid's pose by VMC to this HOST or HOST:PORT, from the node and the viewer.")

    @property
    def trims(self) -> bool:
        """Whether any of a recording is left out."""
        return self.start > 0 or self.end is not None

    def __post_init__(self) -> None:
        if self.end is not None and self.end <= self.start:
            raise SettingsError(f"output.end, {self.end:g} s, must be later than output.start, {self.start:g} s")
