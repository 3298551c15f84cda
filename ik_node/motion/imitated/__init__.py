"""The motion of a body that a learned controller imitates, and keeps up."""
