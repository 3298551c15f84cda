"""Targets over an authored motion."""

from collections.abc import Iterator
from dataclasses import replace

from ik_node.formats.read.recording import Recording
from ik_node.frame import Frame


class Layered(Recording):
    """Each frame of `motion`, with the newest frame of `targets` that is due by then. Both start together."""

    def __init__(self, motion: Recording, targets: Recording | None) -> None:
        self.motion = motion
        self.targets = targets
        self.names = () if targets is None else targets.names
        self.unoriented = () if targets is None else targets.unoriented

    def __iter__(self) -> Iterator[Frame]:
        targets = iter(() if self.targets is None else self.targets)
        last, due, lead = Frame(0.0, {}), next(targets, None), None
        for frame in self.motion:
            lead = (due.time - frame.time if due else 0.0) if lead is None else lead
            while due and due.time - lead <= frame.time + 1e-6:
                last, due = due, next(targets, None)
            yield replace(last, time=frame.time, joints=frame.joints)

    def __len__(self) -> int:
        return len(self.motion)
