"""Demonstrations: one SQLite file for each episode, and their export."""
