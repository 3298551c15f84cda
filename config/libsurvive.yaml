# Vive and Tundra devices through libsurvive_ros2, which puts each on /tf under its serial.
# Put your own serials here: `ros2 topic echo /tf` shows them. Leave out the roles that you do not have.
/**/ik_node:
  ros__parameters:
    calibration: t-pose  # its world is level but not aligned with the room, and its devices have axes of their own
    node:
      world_frame: libsurvive_world
    trackers:
      head: {frame: LHR-00000001}
      left_hand: {frame: LHR-00000002}
      right_hand: {frame: LHR-00000003}
      pelvis: {frame: LHR-00000004}
      left_foot: {frame: LHR-00000005}
      right_foot: {frame: LHR-00000006}
