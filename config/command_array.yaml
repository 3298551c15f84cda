# Commands the upper body through a forward_command_controller.
/**/ik_node:
  ros__parameters:
    robot: robot
    profile: robot
    command:
      message: array
      topic: forward_controller/commands
