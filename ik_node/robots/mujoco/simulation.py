"""A simulated robot as a controller meets it: with a tick, sensors, a camera, and commands that take time to arrive."""

from collections.abc import Callable, Sequence

from ik_node.command.commander import Command
from ik_node.command.supervisor import AT_HOME
from ik_node.command.watchdog import Measured
from ik_node.config.resolve import SIMULATED_RATE
from ik_node.config.settings import Settings, SimulationSettings
from ik_node.devices.camera import Picture
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.robots.mujoco.camera import SimulatedCamera
from ik_node.robots.mujoco.robot import SimulatedRobot
from ik_node.robots.mujoco.sensors import Sensors

TICK = 1 / SIMULATED_RATE  # seconds


class Simulation(SimulatedRobot):
    """It is both a `Robot` and that robot's `Clock`. A command acts one tick after the state that it answers."""

    def __init__(self, model: Model, settings: SimulationSettings) -> None:
        super().__init__(model, settings)
        self.sensors = Sensors(self, settings.noise)
        self._now = 0.0
        self._on_its_way: tuple[Sequence[str], list[float]] | None = None
        self._camera: SimulatedCamera | None = None
        self.sense()

    def read(self) -> Measured:
        """What the sensors said at the last tick."""
        return self._sensed

    def write(self, command: Command) -> None:
        """It reaches the servos at the next tick."""
        values = command.by_name()
        self.send(list(values), list(values.values()))

    def now(self) -> float:
        """The time of the last tick."""
        return self._now

    def wait_until(self, due: float) -> float:
        """Steps the physics, with every tick that falls on the way."""
        while self._now + TICK <= due:
            self._now += TICK
            self.run_until(self._now)
            self.deliver()
            self.sense()
            if self._camera:
                self._camera.update()
        self.run_until(due)
        return due

    def send(self, names: Sequence[str], positions: list[float]) -> None:
        """As `write`, for any joints."""
        self._on_its_way = names, positions

    def deliver(self) -> None:
        """Gives the servos the command that is on its way, if there is one."""
        if self._on_its_way:
            self.command(*self._on_its_way)
        self._on_its_way = None

    def sense(self) -> None:
        """Takes a new reading."""
        self._sensed = self.sensors.read(self._now)

    def look(self, settings: Settings, show: Callable[[Picture], None]) -> SimulatedCamera:
        """Starts the camera that the settings name. `show` is called in its thread. The caller closes it."""
        self._camera = SimulatedCamera(self, settings, show)
        return self._camera

    def restart(self) -> None:
        """Puts the robot and the objects back. The time goes on."""
        self._on_its_way = None
        self.objects.put_back()
        self.place(rest_configuration(self.model))
        self.sense()

    def tidy_up(self, command_state: str, is_recording: bool) -> None:
        """Puts the objects back while the robot is at home between episodes."""
        if command_state.endswith(AT_HOME) and not is_recording:
            self.objects.put_back()
