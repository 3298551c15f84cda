import numpy as np
import pytest

from ik_node import Model

pytest.importorskip("mujoco")
from ik_node.robots.mujoco.robot import SimulatedRobot

ARM = """<mujoco><option integrator="implicitfast"/><worldbody><body name="base" pos=".5 0 .8"><body name="arm">
  <joint name="hinge" axis="0 1 0" armature=".1"/><geom size=".05" pos=".5 0 0" mass="1"/></body></body></worldbody>
  <actuator>{}</actuator></mujoco>"""


@pytest.mark.parametrize(
    "actuator",
    [
        '<position joint="hinge" kp="25" kv="2" gear="-3"/>',
        '<position joint="hinge" kp="225" kv="18" timeconst=".1"/>',
        '<intvelocity joint="hinge" kp="25" kv="2" gear="3" actrange="-9 9"/>',
        '<motor joint="hinge"/>',
    ],
)
def test_a_servo_holds_its_pose_goes_to_its_target_and_sags_by_its_stated_stiffness(tmp_path, actuator):
    (tmp_path / "arm.xml").write_text(ARM.format(actuator))
    robot = SimulatedRobot(model := Model.load(tmp_path / "arm.xml"))
    robot.place(model.advanced(model.neutral(), np.array([np.pi / 2])))  # hanging straight down
    robot.run_until(0.1)
    assert robot.joints()[0] == pytest.approx(np.pi / 2)
    robot.command(["hinge"], [0.4])
    robot.run_until(4.0)
    (angle,) = robot.joints()[0]
    assert (angle - 0.4) * robot.stiffness["hinge"] == pytest.approx(9.81 * 0.5 * np.cos(angle), rel=1e-3)
