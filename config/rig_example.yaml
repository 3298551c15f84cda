# A rig for examples/models/arm.xacro. Its targets are the topics rig/arm and rig/arm_pole.
/**/ik_node:
  ros__parameters:
    rig:
      chains:
        arm: {solver: two_bone, end: hand, softness: 0.02, stretch: 1.5}
