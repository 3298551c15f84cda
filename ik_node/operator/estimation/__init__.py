"""The operator's whole pose, from whatever is tracked."""
