"""The ik-node command."""
