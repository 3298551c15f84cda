"""python -m benchmarks.video: the delay of the camera's pictures in the headset, and what they add to that of poses.

It needs ROS and the tests' emulated headset. The bridge runs in a process of its own.
"""

import os
import subprocess
import sys
import time

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from ik_node.ros.qos import NEWEST
from test.headset import headset_at
from test.network import free_port

BRIDGE = "from ik_node.ros.bridge_node import main; main()"
WIDTH, HEIGHT, RATE, SHADES = 640, 480, 30, 30
TURNS, TURN = 8, 3.0  # of seconds, with video and without in turn
# The head's height carries the time of its frame, and a picture's corner its number.
STOPWATCH = """
const now = () => (performance.timeOrigin + performance.now()) / 1000;
const [send, upload] = [WebSocket.prototype.send, WebGL2RenderingContext.prototype.texImage2D];
const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
globalThis.shown = [];
WebSocket.prototype.send = function (text) {
  send.call(this, JSON.stringify({...JSON.parse(text), head: [0, now() % 1000, 0, 0, 0, 0, 1]}));
};
WebGL2RenderingContext.prototype.texImage2D = function (...values) {
  upload.apply(this, values);
  if (!(values.at(-1) instanceof ImageBitmap)) return;
  const time = now();
  pen.drawImage(values.at(-1), 4, 4, 1, 1, 0, 0, 1, 1);
  shown.push([time, Math.round(pen.getImageData(0, 0, 1, 1).data[1] / 8)]);
};
"""


def pictures() -> list[bytes]:
    """Noisy ramps, which JPEG makes as large as a photograph."""
    ramp = np.linspace(30, 220, WIDTH)[:, None] + np.random.default_rng(0).normal(0, 5, (HEIGHT, WIDTH, 3))
    pixels, messages = ramp.astype(np.uint8), []
    for shade in range(SHADES):
        pixels[:16, :16] = 8 * shade
        message = Image(height=HEIGHT, width=WIDTH, encoding="rgb8", step=3 * WIDTH, data=pixels.tobytes())
        messages.append(serialize_message(message))
    return messages


def run_turns(node: Node) -> tuple[dict[bool, list[float]], list[tuple[float, int]]]:
    """The poses' delays with and without video, and when each picture was sent."""
    heard, sent, delays, messages = [], [], {True: [], False: []}, pictures()
    node.create_subscription(TFMessage, "trackers", lambda data: heard.append((time.time(), data)), NEWEST, raw=True)
    camera, executor = node.create_publisher(Image, "camera", 1), rclpy.get_global_executor()
    executor.add_node(node)
    for turn in range(-2, TURNS):  # the first two warm up
        start, has_video = time.time(), turn % 2 == 0
        for count in range(1, round(TURN * RATE) + 1):
            if has_video:
                sent += [(time.time(), count % SHADES)] * (turn >= 0)
                camera.publish(messages[count % SHADES])
            while (left := start + count / RATE - time.time()) > 0:
                executor.spin_once(left)
        for when, data in heard if turn >= 0 else ():
            delays[has_video].append(
                (when - deserialize_message(data, TFMessage).transforms[0].transform.translation.z + 500) % 1000 - 500
            )
        heard.clear()
    return delays, sent


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    settings = "source.name:=webxr", f"source.port:={(port := free_port())}", "camera.topic:=camera"
    command = [sys.executable, "-c", BRIDGE, "--ros-args", *(word for each in settings for word in ("-p", each))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bridge:
        try:
            bridge.stdout.readline()
            with headset_at(f"http://127.0.0.1:{port}", script=STOPWATCH, size=(160, 120)) as headset:
                delays, sent = run_turns(Node("benchmark"))
                shown = [each for each in headset.page.evaluate("shown") if each[0] > sent[0][0]]
        finally:
            bridge.terminate()
    late = [when - max(then for then, own in sent if own == shade and then < when) for when, shade in shown]
    rows = {f"{len(shown)} of {len(sent)} pictures": late, "poses with video": delays[True], "without": delays[False]}
    for name, seconds in rows.items():
        print(
            "{}: median {:.2f} ms, 90th {:.2f} ms, 99th {:.2f} ms".format(
                name, *1000 * np.percentile(seconds, [50, 90, 99])
            )
        )


if __name__ == "__main__":
    main()
