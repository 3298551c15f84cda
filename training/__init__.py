"""Rebuilds the body estimator's weights from captured motion. See docs/estimation.md."""
