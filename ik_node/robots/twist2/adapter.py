"""The process between the solver and TWIST2's Redis server. It outlives the solver, and leaves a stand behind.

It is started as `python -m ik_node.robots.twist2.adapter SOCKET HOST PORT`, with one end of a socket pair.
"""

import json
import math
import random
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ik_node.robots.twist2 import protocol
from ik_node.robots.twist2.relay import Relay

PACKET = 8192  # bytes, at most
# These are in seconds.
_PERIOD = 0.02  # between messages while no command comes, which is TWIST2's own
_TIMEOUT = 0.1  # for an answer from Redis
_QUIET = 0.5, 0.7  # without another sender, before we send. It is random, or two adapters would take turns for ever.
_LAST_TRIES = 5.0  # for which a server that does not answer is still offered the stand
_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT
STARTING = "the TWIST2 adapter is starting"
STOPPING = "the TWIST2 adapter was told to stop: start ik_node again"
OTHER_SENDER = "another program is sending to TWIST2: stop it"


class Order(NamedTuple):
    """From the solver. Times are those of `time.monotonic`, which all processes share."""

    time: float
    engagement: int
    channels: dict[str, float]


class Report(NamedTuple):
    """To the solver."""

    fault: str = ""
    lapsed: int = 0  # the number of the last engagement that was cut off
    time: float = -math.inf  # at which the state was last seen to change
    state: tuple[list[float] | None, ...] = ()  # the body's and each hand's


class Adapter:
    """Keeps TWIST2's keys filled, unless someone else does. Two senders would jerk the robot between them."""

    def __init__(self, host: str, port: int, is_heir: bool = False) -> None:
        """An heir takes over from an adapter that was sending, so it need not wait to see whether that goes on."""
        self.relay = Relay()
        self._address = f"{host}:{port}"
        self._redis = redis.Redis(
            host, port, socket_timeout=_TIMEOUT, socket_connect_timeout=_TIMEOUT, retry=Retry(NoBackoff(), 0)
        )
        self._is_heir = is_heir
        self._is_sending = False
        self._expected: list[tuple[bytes | None, ...]] = []  # the body and time as last read, and as sent since
        self._yield_until = -math.inf
        self._yield_reason = ""
        self._state: list[bytes | None] = []
        self._report = Report()

    def exchange(self) -> Report:
        """Reads TWIST2's state, and sends it the relay's message."""
        try:
            fault = self._exchange(time.monotonic())
        except redis.RedisError as error:
            fault = f"Redis at {self._address} does not answer: {' '.join(str(error).split())[:80]}"
        if fault:
            self._is_sending = False
            self.relay.stop()
        return self._report._replace(fault=fault, lapsed=self.relay.lapsed)

    def leave(self) -> str:
        """Brings the robot to a stand, unless another sender has it. Gives an error's text, or nothing."""
        if not (self._expected or self._is_heir):  # it never reached the server
            return ""
        self.relay.stop()
        start = time.monotonic()
        while True:
            fault = self.exchange().fault
            if (not fault and self.relay.is_at_rest) or (fault == OTHER_SENDER and self._is_replaced(start)):
                return ""
            if fault and time.monotonic() > start + _LAST_TRIES:
                return f"TWIST2 was not left at a stand, as {fault}"
            time.sleep(_PERIOD)

    def _is_replaced(self, since: float) -> bool:
        """Whether the other sender was still writing well after that time."""
        return self._yield_until > since + 2 * _QUIET[1]

    def _exchange(self, now: float) -> str:
        keys = (protocol.ACTION_TIME, *protocol.ACTION_KEYS, *protocol.STATE_KEYS, protocol.STATE_TIME)
        values: list[bytes | None] = self._redis.mget(keys)  # type: ignore[assignment]
        stamp, *values = values
        actions, state = values[: len(protocol.ACTION_KEYS)], values[len(protocol.ACTION_KEYS) :]
        self._observe(state, now)
        if actions[0] and (actions[0], stamp) not in self._expected and (self._expected or not self._is_heir):
            self._yield_until = now + random.uniform(*_QUIET)
            self._yield_reason = OTHER_SENDER if self._expected else STARTING  # at first it may be only a leftover
        self._expected = [(actions[0], stamp)]
        if now < self._yield_until:
            return self._yield_reason
        if not self._is_sending:  # what is there may be a stride that someone left behind
            self.relay.stand(protocol.decoded(actions, self.relay.message))
            self._is_sending = True
        message = protocol.encoded(self.relay.step(now)) | {protocol.ACTION_TIME: str(round(1000 * time.time()))}
        self._expected.append((message[protocol.ACTION_KEYS[0]].encode(), message[protocol.ACTION_TIME].encode()))
        self._redis.mset(message)  # which may arrive even if it times out
        return ""

    def _observe(self, state: list[bytes | None], now: float) -> None:
        """A key outlives its writer, and a real robot's has no time. So only a change shows that it is fresh."""
        before, self._state = self._state, state
        if before and before[0] and state != before:
            parts = tuple(map(protocol.numbers, state, protocol.STATE_SIZES))
            self._report = Report(time=now, state=parts) if parts[0] else self._report


def packets(link: socket.socket) -> list[bytes]:
    """All that have arrived, without waiting. The last is empty if the other end has gone."""
    found = [b"-"]
    try:
        while found[-1]:
            found.append(link.recv(PACKET, socket.MSG_DONTWAIT))
    except BlockingIOError:
        pass
    except OSError:
        found.append(b"")
    return found[1:]


def post(link: socket.socket, packet: Order | Report) -> None:
    """It is dropped if the other end is not reading, which that end then notices as a silence."""
    with suppress(OSError):
        link.send(json.dumps(packet).encode(), socket.MSG_DONTWAIT)


def main() -> str | None:
    """Gives an error to exit with, if no stand could be left."""
    stops: list[int] = []
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _: stops.append(number))
    link, adapter = socket.socket(fileno=int(sys.argv[1])), Adapter(sys.argv[2], int(sys.argv[3]))
    try:
        while not stops:
            select.select([link], [], [], _PERIOD)
            if arrived := packets(link):
                if not arrived[-1]:
                    break
                adapter.relay.take(*Order(*json.loads(arrived[-1])))
            post(link, adapter.exchange())
        post(link, Report(STOPPING))
    finally:
        link.close()
        error = adapter.leave()
    return f"ik-node: error: {error}" if error else None


if __name__ == "__main__":
    sys.exit(main())
