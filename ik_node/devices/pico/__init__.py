"""A PICO headset and its motion trackers, by the protocol of XRoboToolkit's app: JSON in packets over TCP."""
