"""The settings, and the one profile that they are resolved into."""
