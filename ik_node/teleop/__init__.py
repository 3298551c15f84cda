"""The operator's side of teleoperation: buttons, prompts, the control loop and its recording."""
