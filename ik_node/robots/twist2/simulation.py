"""A simulated G1 with TWIST2 as its own controller."""

from collections.abc import Sequence

from ik_node.config.settings import SimulationSettings
from ik_node.geometry.place import Place
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.motion.standing import standing_in_place
from ik_node.result import Result
from ik_node.robots.mujoco.simulation import TICK, Simulation
from ik_node.robots.twist2.network import GAINS, PERIOD, Network
from ik_node.robots.twist2.protocol import CHANNELS, DEFAULT_POSE, require_g1
from ik_node.robots.twist2.relay import Relay
from ik_node.robots.unitree.motors import G1_JOINTS


class Twist2Simulation(Simulation):
    """Commands go to the policy, through the same relay as a real robot's, and the policy drives the servos."""

    def __init__(self, model: Model, settings: SimulationSettings) -> None:
        require_g1(model)
        self._network = Network(settings.policy)
        self._relay = Relay()
        self._joints = list(map(model.joint_index, G1_JOINTS))
        super().__init__(model, settings)
        self.tune(GAINS)
        self._due = 0.0

    def place(self, configuration: Configuration) -> None:
        """On that spot, but in the pose in which the policy starts."""
        rest = rest_configuration(self.model)
        positions = rest.positions.copy()
        positions[self._joints] = DEFAULT_POSE
        spot = Configuration.of(Place.below(configuration.base).pose() @ rest.base, rest.positions)
        super().place(standing_in_place(self.model, self.model.kinematics(spot), positions))

    def stand(self, reference: Result) -> None:
        self.place(rest_configuration(self.model) if self.table else reference.configuration)

    def restart(self) -> None:
        """The controller begins again too, or it would finish its last stride."""
        self._relay = Relay()
        self._network.forget()
        super().restart()

    def send(self, names: Sequence[str], positions: list[float]) -> None:
        self._relay.take(self.now(), self._relay.lapsed + 1, dict(zip(names, positions, strict=False)))

    def deliver(self) -> None:
        if self.now() < self._due:
            return
        self._due = self.now() + PERIOD - TICK / 2
        message = self._relay.step(self.now())
        self.command(CHANNELS, message.tolist())  # which leaves the fingers' targets
        self.command(G1_JOINTS, self._network.targets(message, self.read(), self._joints).tolist())
