# Commands the upper body through a joint_trajectory_controller.
/**/ik_node:
  ros__parameters:
    robot: robot
    profile: robot
    command:
      message: trajectory
      topic: trajectory_controller/joint_trajectory
