"""The Virtual Motion Capture protocol: OSC over UDP, in Unity's axes."""
