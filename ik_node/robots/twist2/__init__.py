"""TWIST2, a learned whole-body controller for the G1: over Redis, or inside our simulator."""
