"""The `~/move_action` server."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import MoveItErrorCodes
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future

from ik_node.errors import IkError, ModelError
from ik_node.reaching.goal import GoalState, ReachGoal
from ik_node.ros.inputs import TF_PATIENCE, Inputs, UnknownFrameError
from ik_node.ros.moveit.messages import read_goal
from ik_node.session import Session

_FEEDBACK_PERIOD = 0.2  # real seconds
_CODES = {
    GoalState.SUCCEEDED: MoveItErrorCodes.SUCCESS,
    GoalState.BLOCKED: MoveItErrorCodes.CONTROL_FAILED,
    GoalState.UNREACHABLE: MoveItErrorCodes.NO_IK_SOLUTION,
    GoalState.TIMED_OUT: MoveItErrorCodes.TIMED_OUT,
    GoalState.HELD: MoveItErrorCodes.FAILURE,
    GoalState.CANCELLED: MoveItErrorCodes.PREEMPTED,
}
_REFUSALS = {
    ModelError: MoveItErrorCodes.INVALID_LINK_NAME,
    UnknownFrameError: MoveItErrorCodes.FRAME_TRANSFORM_FAILURE,
}


@dataclass
class _Request:
    handle: Any
    ending: Future = field(default_factory=Future)  # of the error code and the message
    arrival: float = field(default_factory=time.monotonic)
    goal: ReachGoal | None = None
    fed_back: float = 0.0


class GoalServer:
    """An action's rejection cannot say why. So every goal is accepted, and a bad one is aborted with its reason."""

    def __init__(self, node: Node, session: Session, inputs: Inputs) -> None:
        self._node = node
        self._session = session
        self._inputs = inputs
        self._requests: list[_Request] = []
        ActionServer(node, MoveGroup, "~/move_action", self._execute, cancel_callback=self._on_cancel)

    def update(self) -> None:
        """Call it on a steady tick, which must go on when a simulator's clock has stopped."""
        for request in self._requests:
            if request.handle.is_cancel_requested and not request.goal:
                request.ending.set_result((MoveItErrorCodes.PREEMPTED, GoalState.CANCELLED.value))
            elif request.goal is None:
                self._start(request)
            elif not request.goal.is_done:
                self._feed_back(request)
            else:
                request.ending.set_result((_CODES[request.goal.state], str(request.goal)))
        self._requests = [request for request in self._requests if not request.ending.done()]

    async def _execute(self, handle: Any) -> MoveGroup.Result:
        for older in self._requests:  # or one that still waits for its frame would later take this one's place
            older.arrival = -math.inf
        self._requests.append(request := _Request(handle))
        self.update()
        code, message = await request.ending
        result = MoveGroup.Result(error_code=MoveItErrorCodes(val=code))
        if hasattr(result.error_code, "message"):  # which Humble lacks
            result.error_code.message = message
        handle.publish_feedback(MoveGroup.Feedback(state=message))
        if code == MoveItErrorCodes.SUCCESS:
            handle.succeed()
        else:
            self._node.get_logger().warning(f"goal {message}")
            (handle.canceled if handle.is_cancel_requested else handle.abort)()
        return result

    def _start(self, request: _Request) -> None:
        try:
            request.goal = self._session.reach(*read_goal(request.handle.request, self._inputs.in_solved_frame))
        except IkError as error:
            if not (isinstance(error, UnknownFrameError) and time.monotonic() - request.arrival < TF_PATIENCE):
                code = _REFUSALS.get(type(error), MoveItErrorCodes.INVALID_GOAL_CONSTRAINTS)
                request.ending.set_result((code, f"refused: {error}"))

    def _feed_back(self, request: _Request) -> None:
        if (now := time.monotonic()) - request.fed_back > _FEEDBACK_PERIOD:
            request.fed_back = now
            request.handle.publish_feedback(MoveGroup.Feedback(state=str(request.goal)))

    def _on_cancel(self, handle: Any) -> CancelResponse:
        for request in self._requests:
            if request.handle is handle and request.goal:
                request.goal.cancel()
        return CancelResponse.ACCEPT
