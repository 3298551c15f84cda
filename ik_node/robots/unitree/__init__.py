"""Unitree's G1 and H1-2, through the arm interface that leaves balance to their own controller."""
