from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from ik_node import IkError
from ik_node.devices.camera import from_compressed, from_pixels

ORANGE = (240, 120, 20)
Y, U, V = 140, 66, 188  # the same, by ITU-R BT.601


@pytest.mark.parametrize(
    ("encoding", "two_pixels", "seen"),
    [
        ("rgb8", ORANGE * 2, ORANGE),
        ("bgr8", ORANGE[::-1] * 2, ORANGE),
        ("rgba8", (*ORANGE, 0) * 2, ORANGE),
        ("bgra8", (*ORANGE[::-1], 255) * 2, ORANGE),
        ("mono8", (90, 90), (90, 90, 90)),
        ("yuv422", (U, Y, V, Y), ORANGE),
        ("yuv422_yuy2", (Y, U, Y, V), ORANGE),
        ("yuyv", (16, 128) * 2, (0, 0, 0)),
        ("uyvy", (128, 235) * 2, (255, 255, 255)),
    ],
)
def test_each_encoding_keeps_its_colours_though_rows_are_padded(encoding, two_pixels, seen):
    row = bytes(two_pixels) * 8 + bytes(5)
    image = Image.open(BytesIO(from_pixels(row * 6, encoding, 16, 6, len(row)))).convert("RGB")
    assert image.size == (16, 6) and np.abs(np.array(image) - seen).max() < 4


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: from_pixels(bytes(8), "32FC1", 2, 1, 8), "'32FC1'.*rgb8"),
        (lambda: from_pixels(bytes(8), "rgb8", 640, 480, 1920), "no rgb8 image of 640 by 480"),
        (lambda: from_pixels(b"", "mono8", 0, 0, 0), "0 by 0"),
        (lambda: from_compressed(b"\0\0\0\1gB", "h264"), "'h264'.*JPEG"),
    ],
)
def test_what_cannot_be_shown_is_named(make, cause):
    with pytest.raises(IkError, match=cause):
        make()
