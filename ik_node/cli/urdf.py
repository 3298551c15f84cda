"""Print a model as plain URDF, with xacro expanded and mesh addresses that RViz can load."""

import json
from argparse import ArgumentParser, Namespace

from ik_node.cli.options import PIPELINE_OPTIONS, SOURCE_OPTIONS, add_shared, given_values, model_from
from ik_node.command.commander import Commander
from ik_node.config.frames import Frames
from ik_node.config.resolve import Purpose, implied_values, resolve
from ik_node.config.settings import Settings
from ik_node.devices.live import avatar_sender
from ik_node.extras import require_extra
from ik_node.formats.read.parameter_file import ParameterFile
from ik_node.formats.write.meshes import cached
from ik_node.inputs import frames_for, pipeline_for
from ik_node.motion.rest import rest_configuration
from ik_node.pipeline import Pipeline
from ik_node.robots.twist2.link import check_link
from ik_node.robots.unitree.hands import with_hands


def add_options(parser: ArgumentParser) -> None:
    add_shared(parser, *PIPELINE_OPTIONS, *SOURCE_OPTIONS, "--task")
    parser.add_argument("--camera", dest="camera.topic", metavar="TOPIC", help="to show in the headset")
    parser.add_argument(
        "--defaults", action="append", default=[], metavar="FILE", help="settings that --settings overrides"
    )
    parser.add_argument("--namespace", default="", help="the ROS namespace whose section of --settings to take")
    parser.add_argument("--input", metavar="FILE", help="with --json: the recording that will be played")
    parser.add_argument("--json", action="store_true", help="check the settings too, and print both, for a launch file")


def run(arguments: Namespace) -> None:
    arguments.settings = arguments.settings and ParameterFile(arguments.settings, arguments.namespace)
    parameters = given_values(arguments)
    settings = Settings().updated(parameters)
    model = model_from(settings)
    urdf = (cached(model.skin.character) if model.skin else model.tree.description).portable_xml()
    if not arguments.json:
        print(urdf)
        return
    parameters = {name: value for name, value in parameters.items() if value not in (None, {}, [])}  # ROS has no such
    parameters["robot"] = settings.robot or "avatar"
    if arguments.input or settings.input.layer:
        recording = frames_for(arguments.input, settings, model)
        pipeline_for(model, settings, recording, arguments.input or settings.input.layer)
        parameters |= implied_values(settings, model, Purpose(recording=recording))
        if recording.calibration and settings.calibration == "auto":
            parameters["calibration"] = arguments.input
    if arguments.simulate is not None:
        require_extra("simulation", "mujoco")
        from ik_node.robots.mujoco.choice import simulation_of

        scene = arguments.simulate or settings.simulation.mjcf
        parameters = {name: value for name, value in parameters.items() if not name.startswith("command.hands.")}
        # A topic of its own, so that settings which were written for hardware cannot reach the hardware.
        parameters |= {"command.message": "joint_state", "command.topic": "simulator_commands"}
        parameters |= {"simulation.mjcf": scene}
        if namespace := arguments.namespace.strip("/"):  # so that several can run
            parameters.setdefault("node.frame_prefix", f"{namespace}/")
        if settings.simulation.camera:
            parameters["camera.topic"] = "simulator_camera"
        robot = simulation_of(model, settings.updated({"simulation.mjcf": scene}))
        parameters |= implied_values(settings, model, Purpose(simulator=robot))
        settings = Settings().updated(parameters)
    if settings.unitree.hands != "none" and arguments.simulate is None and settings.profile != "policy":
        parameters["command.joints"] = with_hands(model, settings)
        settings = Settings().updated(parameters)
    is_commanding = settings.command.is_on
    pipeline = Pipeline(resolve(settings, model, Purpose(commands=is_commanding)))
    if settings.output.vmc:
        avatar_sender(model, settings.output.vmc)
    if is_commanding:
        Commander(pipeline.profile)
        check_link(pipeline.profile)
    topics = [settings.command.topic, *settings.command.hand_topics.values()]
    topics += [driver.topic for driver in settings.trackers.values() if driver.topic]
    frames = Frames(pipeline.profile)
    frame = frames.world if arguments.simulate is not None else frames.solved
    facts = {"frame": frame, "is_commanding": is_commanding, "topics": topics, "prefix": settings.node.frame_prefix}
    facts |= {"base_link": frames.base, "base_height": float(rest_configuration(model).base.position[2])}
    print(json.dumps({"urdf": urdf, "parameters": parameters} | facts))
