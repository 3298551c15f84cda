"""Which controller a simulated robot has of its own."""

from ik_node.config.settings import Settings
from ik_node.errors import SettingsError
from ik_node.extras import require_extra
from ik_node.model.model import Model
from ik_node.robots.mujoco.simulation import Simulation


def simulation_of(model: Model, settings: Settings) -> Simulation:
    """With plain position servos, or under the policy profile with TWIST2 on top of those."""
    if (settings.profile == "policy") != bool(settings.simulation.policy):
        raise SettingsError("in a simulation, `profile: policy` and simulation.policy, its ONNX file, need each other")
    if not settings.simulation.policy:
        return Simulation(model, settings.simulation)
    require_extra("policy", "onnxruntime")
    from ik_node.robots.twist2.simulation import Twist2Simulation

    return Twist2Simulation(model.with_base("floating"), settings.simulation)
