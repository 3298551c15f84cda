import yaml
from numpy.testing import assert_allclose

from ik_node import Pipeline, Settings
from ik_node.session import Session
from ik_node.teleop.posing.poser import Poser
from test.teleop.test_poser import run


def test_a_balancing_robot_takes_a_twisted_pose_joint_for_joint_and_keeps_it_unpinned(robot, tmp_path):
    poser = Poser(Session(Pipeline(robot, Settings(profile="robot").updated({"node.poses": str(tmp_path)}))))
    path = tmp_path / f"{poser.save()}.yaml"
    pose = yaml.safe_load(path.read_text())
    pose["joints"] |= {"waist_yaw": -0.9, "waist_pitch": 0.2, "right_shoulder_pitch": -1.2, "neck_yaw": 0.5}
    path.write_text(yaml.safe_dump(pose))
    saved = [pose["joints"][name] for name in robot.joint_names]
    poser.load(path.stem)
    assert_allclose(run(poser, 3)[-1].positions, saved, atol=0.005)
    poser.unpin()
    assert_allclose(run(poser)[-1].positions, saved, atol=0.005)
