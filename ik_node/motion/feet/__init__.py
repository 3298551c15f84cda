"""Where the feet go: onto terrain, or in a robot's balanced steps."""
