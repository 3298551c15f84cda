"""Measures what is wrong with a motion."""
