"""MuJoCo, standing in for a robot."""
