"""Runs a node until it is told to stop."""

import gc
import logging
import signal
import sys
import threading
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ik_node.errors import IkError

_STOP_CHECK = 0.1  # seconds
_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT  # SIGHUP is a terminal that has closed


class _ToRos(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        get_logger("ik_node").warning(record.getMessage())


def run_node(make_node: Callable[[], Node]) -> int:
    """Spins the node until a signal stops it. Returns the exit status, which is 1 after an IkError."""
    # rclpy's own handlers close the context under a running callback, and can miss a signal while waiting.
    stop = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # the arguments or a --params-file could not be parsed
        advice = ". Put settings under `/**/ik_node:` and `ros__parameters:`" * ("ros__parameters" in str(error))
        print(f"ik_node: error: {' '.join(str(error).split())}{advice}", file=sys.stderr)
        return 1
    logging.getLogger("ik_node").addHandler(_ToRos())
    try:
        node, executor = make_node(), SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # or a full collection walks every imported library, in the middle of a control loop
        try:
            while not stop.is_set():
                executor.spin_once(_STOP_CHECK)
        finally:  # a node that holds a robot's arms hands them back here
            node.destroy_node()
    except IkError as error:
        get_logger("ik_node").fatal(str(error))
        return 1
    finally:
        for number in _STOP_SIGNALS:  # launch repeats a terminal's Ctrl-C
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
    return 0
