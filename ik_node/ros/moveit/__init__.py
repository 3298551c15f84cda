"""Goals and obstacles in MoveIt's messages. Only this package needs moveit_msgs."""
