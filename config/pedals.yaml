# Hand tracking has no buttons. These are three foot pedals that joy_node publishes as buttons 0, 1 and 2:
#     ros2 run joy joy_node --ros-args -p autorepeat_rate:=20.0
/**/ik_node:
  ros__parameters:
    command:
      dead_man: 0
    controls:
      enabled: true
      engage: 0  # the robot follows while this pedal is down
      clutch: 1
      home: 2
      recentre: 1  # face the way that you want as you press the clutch
      fine: -1
      calibrate: -1
