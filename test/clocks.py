"""A wall clock that no load on the computer can disturb."""

from types import SimpleNamespace


def virtual_time(monkeypatch):
    """`time.monotonic` moves only by `time.sleep`, or by a change to the result's `now`."""
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr("time.monotonic", lambda: clock.now)
    monkeypatch.setattr("time.sleep", lambda seconds: setattr(clock, "now", clock.now + seconds))
    return clock
