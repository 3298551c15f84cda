"""Work a robot's arms and hands from a headset. It takes teleop.launch.py's arguments too."""

import os
import time
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, SetLaunchConfiguration
from launch.launch_description_sources import PythonLaunchDescriptionSource

CONFIG = Path(get_package_share_directory("ik_node"), "config")


def generate_launch_description() -> LaunchDescription:
    hardware = "sim is MuJoCo, unitree a G1 or an H1-2, twist2 a G1 under TWIST2, and own takes your command settings."
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "hardware", default_value="sim", choices=["sim", "unitree", "twist2", "own"], description=hardware
            ),
            DeclareLaunchArgument(
                "mjcf", default_value="", description="For sim. By default one is made from the URDF."
            ),
            DeclareLaunchArgument(
                "policy", default_value="", description="For sim: TWIST2's ONNX file, to balance a G1."
            ),
            DeclareLaunchArgument(
                "record", default_value="false", choices=["true", "false"], description="Whether to keep a bag."
            ),
            DeclareLaunchArgument(
                "bag", default_value=time.strftime("ik_node_%Y-%m-%d_%H-%M-%S"), description="A new folder for it."
            ),
            DeclareLaunchArgument(
                "hands",
                default_value="",
                choices=["", "none", "dex3", "inspire"],
                description="For unitree and twist2.",
            ),
            DeclareLaunchArgument(
                "walk",
                default_value="",
                choices=["", "true", "false"],
                description="For sim and unitree: whether it walks.",
            ),
            OpaqueFunction(function=choose),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(Path(__file__).with_name("teleop.launch.py")))),
        ]
    )


def refuse_unused(given: dict[str, str]) -> None:
    uses = {"walk": ("sim", "unitree"), "hands": ("sim", "unitree", "twist2"), "mjcf": ("sim",), "policy": ("sim",)}
    for name, kinds in uses.items():
        if given[name] not in ("", "false", "none") and given["hardware"] not in kinds:
            raise RuntimeError(f"{name}:= is for hardware:={' or '.join(kinds)}, and not for {given['hardware']}")


def choose(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    chosen = {"defaults": str(CONFIG / "manipulate.yaml")}
    refuse_unused(given)
    if given["hardware"] == "sim":
        chosen |= {"simulated": "true", "use_sim_time": "true"}
        chosen["assignments"] = f"balance.steps={given['walk']}" if given["walk"] else ""
        if "scene" in given:
            chosen["defaults"] += os.pathsep + str(CONFIG / given["scene"])
            chosen["defaults"] += (os.pathsep + str(CONFIG / "room.yaml")) * (given["walk"] == "true")
    elif given["hardware"] == "unitree":
        chosen["adapter"] = "ik_node_unitree"
        chosen["defaults"] += os.pathsep + str(CONFIG / "unitree.yaml")
        chosen["assignments"] = " ".join(f"unitree.{name}={given[name]}" for name in ("hands", "walk") if given[name])
    elif given["hardware"] == "twist2":
        chosen["adapter"] = ""  # the solver starts it
        chosen["defaults"] += os.pathsep + str(CONFIG / "twist2.yaml")
        chosen["assignments"] = f"unitree.hands={given['hands']}" if given["hands"] else ""
    if given["record"] == "true":
        if Path(given["bag"]).exists():
            raise RuntimeError(f"{given['bag']} exists, and a recording is never written over")
        chosen["recorded"] = given["bag"]
    return [SetLaunchConfiguration(*pair) for pair in chosen.items()]
