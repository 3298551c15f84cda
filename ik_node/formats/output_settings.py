"""What is written, apart from the writers, so that a pipeline need not import those."""

from dataclasses import dataclass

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
    ballistic: bool = setting(True, "Whether a layout's flights are made to obey gravity.")
    vmc: str = setting("", "Stream a character's pose to this HOST or HOST:PORT, from the node and the viewer.")
