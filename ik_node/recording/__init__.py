"""Episodes, and what keeps every recorder off the control loop."""
