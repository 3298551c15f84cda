"""Every setting, gathered from the stages that declare them. Files are ROS parameter files, or plain YAML."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ik_node import schema
from ik_node.devices.camera import CameraSettings
from ik_node.devices.source import SourceSettings
from ik_node.errors import SettingsError
from ik_node.formats.output_settings import OutputSettings
from ik_node.formats.read.parameter_file import ROS_OWN, ParameterFile
from ik_node.formats.read.recording import InputSettings
from ik_node.formats.read.scene_settings import SceneSettings
from ik_node.geometry.axes import AXES
from ik_node.goals import TargetSettings
from ik_node.model.commanded import CommandSettings
from ik_node.model.envelope import EnvelopeSettings
from ik_node.model.model import ModelSettings
from ik_node.motion.clearance import CollisionSettings
from ik_node.motion.feet.stepping import BalanceSettings
from ik_node.operator.gamepad import ControlSettings
from ik_node.operator.tracking.drivers import DriverSettings
from ik_node.recording.folder import EpisodeSettings
from ik_node.rig.settings import RigSettings
from ik_node.schema import setting

PROFILES = ("avatar", "robot", "policy")


@dataclass(frozen=True)
class NodeSettings:
    """The `node.*` settings: the ROS node's frame, rate and files."""

    world_frame: str = setting("world", "The TF frame in which the body is solved. Its z = 0 is the floor.")
    frame_prefix: str = setting("", "Put before the name of each of the robot's own TF frames, such as `left/`.")
    rate: float = setting(100.0, "Solver steps a second while no tracker poses arrive.", within=(1, 1000))
    countdown: float = setting(3.0, "Seconds between `~/calibrate` and looking for the T-pose.", within=(0, 60))
    calibration_output: str = setting("", "A file in which to save each new calibration.")
    posing: bool = setting(False, "Whether to offer handles for posing by hand.")
    poses: str = setting("poses", "The folder in which poses are saved.")


@dataclass(frozen=True)
class SimulationSettings:
    """The `simulation.*` settings, for the simulator node and `--simulate`."""

    mjcf: str = setting("", "The simulator node's MuJoCo model. If empty, one is made from the URDF.")
    engage: bool = setting(True, "Whether a simulated robot is engaged without an operator's button.")
    noise: float = setting(1.0, "Scales the errors of the encoders and the IMU. 0 makes them exact.", within=(0, 20))
    policy: str = setting("", "TWIST2's ONNX file, which then balances the simulated G1 under the policy profile.")
    table: bool = setting(False, "Whether the model that is made from the URDF stands at a table, with things on it.")
    room: bool = setting(False, "Whether that model walks in a room with two tables and a box on the floor.")
    camera: str = setting("", "The MuJoCo camera to show in the headset. If there is none named `head`, that adds one.")
    camera_size: tuple[float, ...] = setting(
        (640, 480), "That camera's width and height in pixels, for each eye.", within=(16, 4096), lengths=(2,)
    )
    camera_rate: float = setting(30.0, "That camera's pictures in a simulated second.", within=(5, 120))


@dataclass(frozen=True)
class UnitreeSettings:
    """The `unitree.*` settings, for a Unitree robot's adapter."""

    mode_machine: int | None = setting(
        None,
        "The `mode_machine` number of a G1 variant that ik_node does not know, and your URDF describes.",
        within=(0, 255),
    )
    hands: str = setting("none", "The hands that the adapter, or TWIST2, drives.", choices=("none", "dex3", "inspire"))
    walk: bool = setting(False, "Whether `cmd_vel` walks the robot, through Unitree's own controller.")


@dataclass(frozen=True)
class Twist2Settings:
    """The `twist2.*` settings: the Redis server that TWIST2's low-level controller reads."""

    host: str = setting("127.0.0.1", "The address of TWIST2's Redis server. Keep it local, so no network can fail.")
    port: int = setting(6379, "The port of that Redis server.", within=(1, 65535))


@dataclass(frozen=True)
class Settings:
    """Every setting, in metres, radians and seconds. docs/settings.md lists them."""

    robot: str = setting(
        "", "A URDF, xacro, MJCF, glTF or VRM file, `avatar` or `robot`. If empty, the node reads `robot_description`."
    )
    profile: str = setting(
        "avatar",
        "`avatar` follows anywhere. `robot` keeps balance and speed limits. `policy` is for a learned controller.",
        choices=PROFILES,
    )
    hand_speed: float = setting(
        2.0, "Top speed of a hand in the room under the robot profile, in m/s.", within=(0.05, 10)
    )
    calibration: str = setting(
        "auto", "`auto`, `t-pose`, `exact`, a saved calibration, or the motion capture that is played."
    )
    controllers: str = setting(
        "auto",
        "Whether controllers give their grip pose or their aim pose, under the `auto` calibration.",
        choices=("auto", "grip", "pointing"),
    )
    seated: bool = setting(False, "Whether the operator sits. The model then stands, and leg trackers are ignored.")
    one_to_one: bool = setting(False, "Whether the hands move as far as the operator's, with no scaling by arm length.")
    axes: str = setting("ros", "The axes of incoming poses.", choices=tuple(AXES))
    source: SourceSettings = field(default_factory=SourceSettings)
    trackers: dict[str, DriverSettings] = setting({}, "")
    input: InputSettings = field(default_factory=InputSettings)
    scene: SceneSettings = field(default_factory=SceneSettings)
    output: OutputSettings = field(default_factory=OutputSettings)
    controls: ControlSettings = field(default_factory=ControlSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    episodes: EpisodeSettings = field(default_factory=EpisodeSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    targets: dict[str, TargetSettings] = setting({}, "")
    rig: RigSettings = field(default_factory=RigSettings)
    balance: BalanceSettings = field(default_factory=BalanceSettings)
    envelope: EnvelopeSettings = field(default_factory=EnvelopeSettings)
    collision: CollisionSettings = field(default_factory=CollisionSettings)
    command: CommandSettings = field(default_factory=CommandSettings)
    simulation: SimulationSettings = field(default_factory=SimulationSettings)
    unitree: UnitreeSettings = field(default_factory=UnitreeSettings)
    twist2: Twist2Settings = field(default_factory=Twist2Settings)
    node: NodeSettings = field(default_factory=NodeSettings)

    def __post_init__(self) -> None:
        schema.validate(self)

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """With these settings changed. Names may be dotted, nested, or both."""
        flat = schema.flatten(values)
        return schema.updated(self, {name: value for name, value in flat.items() if not name.startswith(ROS_OWN)})

    @staticmethod
    def load(path: str | Path) -> "Settings":
        """From plain YAML or a ROS parameter file. Every key is used, or refused with a SettingsError."""
        return Settings().updated(read_settings(path))


def read_settings(file: str | Path | ParameterFile) -> dict[str, Any]:
    """A file's settings by dotted name. From a ROS parameter file, those for `ik_node` or for every node."""
    return (file if isinstance(file, ParameterFile) else ParameterFile(Path(file))).values(is_setting)


def is_setting(name: str, value: Any) -> bool:
    """Whether a parameter is plainly one of ours. Any node might have a `robot` or a `calibration`."""
    try:
        schema.updated(Settings(), {name: value})
    except SettingsError:
        return name.startswith(("model.joints.", "collision.obstacles."))  # these protect a robot, even if misspelt
    return name not in ("robot", "calibration") and value not in (None, {})
