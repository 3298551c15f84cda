"""Whole-body inverse kinematics with strict priorities."""
