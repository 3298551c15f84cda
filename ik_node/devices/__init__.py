"""Live trackers, cameras, and the built-in performer."""
