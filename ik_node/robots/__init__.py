"""What is particular to one kind of robot: the simulated one, and Unitree's."""
