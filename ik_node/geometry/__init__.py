"""Poses, rotations, axis conventions, polygons and smoothing."""
