"""The `collision_object` topic."""

import time
from collections import deque
from dataclasses import replace

from moveit_msgs.msg import CollisionObject
from rclpy.node import Node

from ik_node.errors import IkError, InputError
from ik_node.geometry.pose import Pose
from ik_node.ros.inputs import TF_PATIENCE, Inputs, UnknownFrameError
from ik_node.ros.moveit.messages import Part, obstacle_of, read_parts, read_pose
from ik_node.schema import changes
from ik_node.session import Session

_QUEUE = 100


class ObstacleTopic:
    """An object of several shapes is as many obstacles. One from the settings is an object like any other."""

    def __init__(self, node: Node, session: Session, inputs: Inputs) -> None:
        self._node = node
        self._session = session
        self._inputs = inputs
        self._objects: dict[str, tuple[Pose, list[Part]]] = {
            name: (each.pose, [(changes(replace(each, position=(0, 0, 0), turn=(0, 0, 0))), Pose())])
            for name, each in session.obstacles.items()
        }
        self._faults: dict[tuple[str, bytes], str] = {}  # by the id and operation of each message that was refused
        self._waiting: deque[tuple[CollisionObject, float]] = deque()  # with the real time of its arrival
        node.create_subscription(CollisionObject, "collision_object", self._on_object, _QUEUE)

    def update(self) -> None:
        """Takes the messages in their order. One may wait a moment for its frame.

        A topic has no answer, so a sender would trust an object that was refused. The robot therefore holds.
        """
        while self._waiting:
            message, arrival = self._waiting[0]
            try:
                self._take(message)
            except IkError as error:
                if isinstance(error, UnknownFrameError) and time.monotonic() - arrival < TF_PATIENCE:
                    return
                fault = f"the obstacle {message.id!r} must be sent again or removed: {error}"
                self._faults[message.id, message.operation] = fault
                self._node.get_logger().error(fault)
            self._session.report_scene_fault(next(iter(self._faults.values()), ""))
            self._waiting.popleft()

    def _on_object(self, message: CollisionObject) -> None:
        self._waiting.append((message, time.monotonic()))
        self.update()

    def _take(self, message: CollisionObject) -> None:
        objects = {name: each for name, each in self._objects.items() if name != message.id}
        if message.operation != CollisionObject.REMOVE:
            objects[message.id] = self._changed(message)
        elif not message.id:  # which in MoveIt removes all
            objects, self._faults = {}, {}
        self._session.set_obstacles(
            {
                f"{name}, part {index + 1}" if len(parts) > 1 else name: obstacle_of(part, place)
                for name, (place, parts) in objects.items()
                for index, part in enumerate(parts)
            }
        )
        self._objects = objects
        self._faults.pop((message.id, message.operation), None)
        if message.operation in (CollisionObject.ADD, CollisionObject.REMOVE):  # a move brings no shape that was lost
            self._faults = {key: fault for key, fault in self._faults.items() if key[0] != message.id}

    def _changed(self, message: CollisionObject) -> tuple[Pose, list[Part]]:
        place = self._inputs.in_solved_frame(read_pose(message.pose, message.id), message.header.frame_id)
        before = self._objects.get(message.id)
        if message.operation == CollisionObject.MOVE:
            if before is None:
                raise InputError("it must be added before it can be moved")
            return place, before[1]
        if message.operation not in (CollisionObject.ADD, CollisionObject.APPEND):
            raise InputError("its operation is unknown")
        if not (message.id and (parts := list(read_parts(message)))):
            raise InputError("it needs an id and a shape")
        if before and message.operation == CollisionObject.APPEND:
            return before[0], before[1] + [(values, before[0].inverse() @ place @ pose) for values, pose in parts]
        return place, parts
