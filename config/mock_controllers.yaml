# ros2_control's side of mock_hardware.launch.py.
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    forward_controller: {type: forward_command_controller/ForwardCommandController}
    trajectory_controller: {type: joint_trajectory_controller/JointTrajectoryController}

/**/forward_controller:
  ros__parameters:
    interface_name: position
    # An array has no names, so this must be the order that ik_node logs when it starts.
    joints:
      - waist_yaw
      - waist_roll
      - waist_pitch
      - neck_yaw
      - neck_pitch
      - left_shoulder_pitch
      - left_shoulder_roll
      - left_shoulder_yaw
      - left_elbow
      - left_forearm_roll
      - left_wrist_pitch
      - left_wrist_roll
      - right_shoulder_pitch
      - right_shoulder_roll
      - right_shoulder_yaw
      - right_elbow
      - right_forearm_roll
      - right_wrist_pitch
      - right_wrist_roll

/**/trajectory_controller:
  ros__parameters:
    command_interfaces: [position]
    state_interfaces: [position]
    # Start each point from the last command, or a joint that lags gets a saw-tooth.
    # Older releases know this by the second name.
    interpolate_from_desired_state: true
    open_loop_control: true
    joints:
      - waist_yaw
      - waist_roll
      - waist_pitch
      - neck_yaw
      - neck_pitch
      - left_shoulder_pitch
      - left_shoulder_roll
      - left_shoulder_yaw
      - left_elbow
      - left_forearm_roll
      - left_wrist_pitch
      - left_wrist_roll
      - right_shoulder_pitch
      - right_shoulder_roll
      - right_shoulder_yaw
      - right_elbow
      - right_forearm_roll
      - right_wrist_pitch
      - right_wrist_roll
