"""Solved motion, written for other tools."""
