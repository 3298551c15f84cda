# OptiTrack, Vicon and others through vrpn_mocap. Name the rigid bodies as here, or change the topics.
/**/ik_node:
  ros__parameters:
    calibration: t-pose  # a rigid body's axes are however it was made
    axes: openxr  # right-handed with y up, as Motive streams by default. For z up, use ros.
    trackers:
      head: {topic: /vrpn_mocap/head/pose}
      left_hand: {topic: /vrpn_mocap/left_hand/pose}
      right_hand: {topic: /vrpn_mocap/right_hand/pose}
      pelvis: {topic: /vrpn_mocap/pelvis/pose}
      left_foot: {topic: /vrpn_mocap/left_foot/pose}
      right_foot: {topic: /vrpn_mocap/right_foot/pose}
