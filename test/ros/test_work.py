"""A plain rclpy client puts a simulated robot to work."""

import launch_pytest
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from launch import LaunchDescription
from launch.actions import GroupAction
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from ik_node import Pose
from ik_node.ros.messages import write_pose
from ik_node.ros.qos import LATCHED
from test.ros.launching import including
from test.ros.probe import Probe

pytest.importorskip("mujoco")
pytest.importorskip("moveit_msgs")
from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import CollisionObject, Constraints, MoveItErrorCodes, OrientationConstraint, PositionConstraint
from shape_msgs.msg import SolidPrimitive

OPEN, CLOSED = 0.19, 0.105  # metres from the box's middle to each wrist
# The wrists, from the box's middle. Hands that hung straight down would need more of them than they have, at the waist.
GRIP = Pose(np.array([-0.005, 0, 0.175]), Rotation.from_euler("y", -25, degrees=True).as_matrix())
LOW_TABLE = 0.481  # metres high, with its near edge at y = 1.27
PATIENCE = 240  # real seconds, as physics waits for a slow computer


def goal_for(poses, frame="world", group="", metres=0.02, is_oriented=True):
    goal, constraints = MoveGroup.Goal(), Constraints()
    for link, pose in poses.items():
        position, turn = PositionConstraint(link_name=link), OrientationConstraint(link_name=link)
        position.header.frame_id = turn.header.frame_id = frame
        position.constraint_region.primitives = [SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[metres])]
        position.constraint_region.primitive_poses = [place := CollisionObject().pose]
        write_pose(place.position, turn.orientation, pose)
        turn.absolute_x_axis_tolerance = turn.absolute_y_axis_tolerance = turn.absolute_z_axis_tolerance = 0.2
        constraints.position_constraints.append(position)
        constraints.orientation_constraints += [turn] * is_oriented
    goal.request.goal_constraints, goal.request.group_name = [constraints], group
    return goal


class Client:
    def __init__(self, probe):
        self.probe, self.feedback = probe, []
        self._action = ActionClient(probe, MoveGroup, "ik_node/move_action")
        probe.until(lambda: self._action.server_is_ready() and "pelvis" in probe.transforms, seconds=PATIENCE)
        self.base = probe.get_namespace()[1:] + "/pelvis"

    def send(self, goal):
        future = self._action.send_goal_async(goal, lambda message: self.feedback.append(message.feedback.state))
        self.probe.until(future.done)
        return future.result()

    def result_of(self, handle):
        future = handle.get_result_async()
        self.probe.until(future.done, period=0.1, seconds=PATIENCE)
        return future.result().status, future.result().result.error_code

    def seen(self, pose):
        """From the robot's base, as its own camera would report it."""
        return self.probe.transforms["pelvis"][1].inverse() @ pose

    def hands(self, middle, apart, **options):
        sides = {"left_hand": apart, "right_hand": -apart}
        poses = {link: self.seen(middle @ GRIP @ at(0, y, 0)) for link, y in sides.items()}
        status, code = self.result_of(self.send(goal_for(poses, self.base, **options)))
        assert (status, code.val) == (GoalStatus.STATUS_SUCCEEDED, MoveItErrorCodes.SUCCESS), code


def at(x, y, z, degrees=0):
    return Pose(np.array([x, y, z], float), Rotation.from_euler("z", degrees, degrees=True).as_matrix())


def box_message(operation, position=(0.0, 0.0, 0.0)):
    message = CollisionObject(id="box", operation=operation)
    message.header.frame_id = "world"
    write_pose(message.pose.position, message.pose.orientation, at(*position))
    if operation == CollisionObject.ADD:
        message.primitives = [SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[0.16, 0.22, 0.24])]
    return message


@launch_pytest.fixture
def room(namespace, tmp_path):
    (tmp_path / "settings.yaml").write_text("{source: {name: none}, simulation: {camera: '', engage: true}}")
    return including("practice", namespace=namespace, walk="true", params_file=str(tmp_path / "settings.yaml"))


@pytest.mark.launch(fixture=room)
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_it_carries_the_box_from_the_floor_to_a_table(room, probe):
    client, shown = Client(probe), probe.record(MarkerArray, "ik_node/collision_markers", LATCHED)
    odometry = probe.record(Odometry, "ik_node/odometry", 1)

    def box():
        return probe.transforms["box"][1]

    def declared():
        return [marker.pose.position.x for marker in shown[-1].markers if marker.ns == "obstacles"] if shown else []

    probe.send("collision_object", box_message(CollisionObject.ADD, (3, 0, 0.12)), qos=10)
    probe.send("collision_object", box_message(CollisionObject.MOVE, box().position))
    probe.until(lambda: declared() == pytest.approx([0.6, 0.6, 1.1], abs=0.01))
    client.hands(box() @ at(0, 0, 0.3), OPEN, group="walking")
    assert any(state.startswith("walking") for state in client.feedback)
    probe.send("collision_object", box_message(CollisionObject.REMOVE))
    probe.until(lambda: len(declared()) == 2)
    client.hands(lying := box(), OPEN)
    client.hands(lying, CLOSED, metres=0.035)
    client.hands(at(0, 0, 0.56) @ lying, CLOSED, metres=0.035)
    assert box().position[2] > 0.65
    client.hands(above := at(0.6, 1.42, 0.68, 90), CLOSED, metres=0.035, group="walking")
    put_down = at(0, 0, LOW_TABLE + 0.125 - box().position[2]) @ above  # however far it has slipped
    client.hands(put_down, CLOSED, metres=0.035)
    client.hands(put_down, OPEN)
    client.hands(at(0, 0, 0.1) @ put_down, OPEN)
    assert box().position[:2] == pytest.approx([0.6, 1.42], abs=0.08)
    assert box().position[2] == pytest.approx(LOW_TABLE + 0.12, abs=0.003) and box().rotation[2, 2] > 0.999

    under = {"right_hand": client.seen(at(0.85, 1.4, LOW_TABLE - 0.1))}
    status, code = client.result_of(client.send(goal_for(under, client.base, is_oriented=False)))
    assert status == GoalStatus.STATUS_ABORTED and code.val != MoveItErrorCodes.SUCCESS
    assert any(cause in client.feedback[-1] for cause in ("an obstacle (low_table)", "right_hand is blocked"))

    believed, (_, odometry_frame, _) = odometry[-1].pose.pose.position, probe.transforms["ik_node_odom"]
    assert [believed.x, believed.y, believed.z] == pytest.approx(probe.transforms["pelvis"][1].position, abs=0.15)
    assert odometry_frame.inverse().position == pytest.approx([believed.x, believed.y, believed.z], abs=0.02)
    assert probe.call(Trigger, "ik_node/restart").success
    probe.until(lambda: np.linalg.norm(box().position - [1.1, 0, 0.12]) < 0.005)
    client.hands(at(0.25, 0, 0.7), OPEN)
    assert np.abs(probe.transforms["pelvis"][1].position[:2]).max() < 0.1


@launch_pytest.fixture
def two(namespace):
    each = [including("sim", namespace=namespace + name, performer="false").entities for name in ("", "b")]
    return LaunchDescription([*(GroupAction(entities[:1]) for entities in each), each[0][1]])


@pytest.mark.launch(fixture=two)
@pytest.mark.slow
@pytest.mark.timeout(600)
def test_two_robots_share_a_clock_and_bad_goals_move_neither(two, probe, namespace, robot):
    first, ticks, ahead = Client(probe), probe.record(Clock, "/clock"), {"left_hand": at(0.3, 0.2, 0.9)}
    planned = goal_for(ahead)
    planned.planning_options.plan_only = True
    for goal, value, reason in (
        (goal_for({"left_hnad": ahead["left_hand"]}), MoveItErrorCodes.INVALID_LINK_NAME, "did you mean left_hand"),
        (goal_for(ahead, frame="nowhere"), MoveItErrorCodes.FRAME_TRANSFORM_FAILURE, "'nowhere'"),
        (goal_for({"left_hand": at(np.nan, 0, 1)}), MoveItErrorCodes.INVALID_GOAL_CONSTRAINTS, "finite"),
        (planned, MoveItErrorCodes.INVALID_GOAL_CONSTRAINTS, "plan_only"),
    ):
        status, code = first.result_of(first.send(goal))
        assert (status, code.val) == (GoalStatus.STATUS_ABORTED, value) and reason in getattr(code, "message", reason)
    probe.until(lambda: probe.says("command").startswith("idle"))

    other = Probe(namespace + "b")
    second = Client(other)
    handle = second.send(goal_for({"right_hand": at(0.3, -0.2, 1.4)}, is_oriented=False))
    other.until(lambda: any(state.startswith("reaching") for state in second.feedback), seconds=PATIENCE)
    handle.cancel_goal_async()
    assert second.result_of(handle)[0] == GoalStatus.STATUS_CANCELED
    assert first.result_of(first.send(goal_for(ahead, is_oriented=False)))[0] == GoalStatus.STATUS_SUCCEEDED
    assert probe.position(robot, "left_hand") == pytest.approx([0.3, 0.2, 0.9], abs=0.025)
    other.spin(1)
    assert probe.says("command") == other.says("command") == "engaged"

    misplaced = box_message(CollisionObject.ADD, (2, 0, 0.12))
    misplaced.header.frame_id = "nowhere"
    probe.send("collision_object", misplaced, qos=10)
    probe.until(lambda: probe.says("command").startswith("holding: the obstacle 'box'"))
    assert "'nowhere'" in probe.call(Trigger, "ik_node/engage").message and other.says("command") == "engaged"
    probe.send("collision_object", box_message(CollisionObject.ADD, (2, 0, 0.12)))
    probe.until(lambda: probe.call(Trigger, "ik_node/engage").success)
    assert other.position(robot, "right_hand")[2] < 1.2 and other.position(robot, "left_hand")[2] < 0.8
    assert (np.diff([tick.clock.sec + 1e-9 * tick.clock.nanosec for tick in ticks]) > 0).all()
    other.close()
