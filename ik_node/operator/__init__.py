"""From device poses to the operator's whole body, at the model's size."""
