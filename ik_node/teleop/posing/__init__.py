"""Posing by hand, for RViz and the browser alike."""
