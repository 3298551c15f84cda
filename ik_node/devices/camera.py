"""A robot's camera: its settings, and its pictures as JPEG or PNG."""

from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from ik_node.errors import InputError
from ik_node.schema import setting

_QUALITY = 88  # of JPEG, out of 100
# ROS's encodings, as Pillow's modes. The last two are 4:2:2, and give where Y, U and V are among two pixels' bytes.
_MODES = {"rgb8": "RGB", "bgr8": "BGR", "rgba8": "RGBX", "bgra8": "BGRX", "mono8": "L"}
_YUV = dict.fromkeys(("yuv422", "uyvy"), (1, 0, 2, 3, 0, 2)) | dict.fromkeys(
    ("yuv422_yuy2", "yuyv"), (0, 1, 3, 2, 1, 3)
)
# A camera's YUV has video range: Y from 16 to 235, and U and V within 112 of 128. JPEG's all go from 0 to 255.
_LUMA, _CHROMA = (np.arange(256) - 16) * 255 / 219, (np.arange(256) - 128) * 255 / 224 + 128
_FULL_RANGE = np.concatenate([_LUMA, _CHROMA, _CHROMA]).round().clip(0, 255).astype(int).tolist()


@dataclass(frozen=True)
class CameraSettings:
    """The `camera.*` settings: what the operator sees in the headset."""

    topic: str = setting("", "An `Image` or `CompressedImage` topic, to show in the headset and to record.")
    stereo: bool = setting(False, "Whether each picture has the left eye's view beside the right eye's.")


class Picture(NamedTuple):
    """One image from a camera."""

    data: bytes  # a JPEG or PNG file
    stamp: float  # seconds, by the camera's own clock


def from_pixels(pixels: bytes | memoryview, encoding: str, width: int, height: int, step: int) -> bytes:
    """The fields of a `sensor_msgs/Image` as JPEG. `step` is the bytes in a row."""
    if encoding not in _MODES | _YUV:
        raise InputError(f"its encoding is {encoding!r}, and these are understood: {', '.join(_MODES | _YUV)}")
    file = BytesIO()
    try:
        if encoding in _YUV:
            pairs = np.frombuffer(pixels, np.uint8).reshape(height, step)[:, : 2 * width].reshape(height, -1, 4)
            image = Image.frombytes("YCbCr", (width, height), pairs[..., _YUV[encoding]].tobytes()).point(_FULL_RANGE)
        else:
            mode = "L" if encoding == "mono8" else "RGB"
            image = Image.frombytes(mode, (width, height), bytes(pixels), "raw", _MODES[encoding], step)
        image.save(file, "JPEG", quality=_QUALITY)
    except (ValueError, OSError, SystemError):
        raise InputError(f"its {len(pixels)} bytes are no {encoding} image of {width} by {height}") from None
    return file.getvalue()


def from_compressed(data: bytes, stated_format: str) -> bytes:
    """The data of a `sensor_msgs/CompressedImage`, once it is known to be what a browser can show."""
    try:
        Image.open(BytesIO(data), formats=("JPEG", "PNG"))
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"its format is {stated_format!r}, and only JPEG and PNG are understood") from None
    return data
