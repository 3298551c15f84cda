"""Where the feet go: locked to the floor, onto terrain, or in balanced steps."""
