"""Dynamic walking, on the command tick: from encoders and an IMU to the positions that the servos are told."""
