"""What a given model should do: the operator's pose and link targets, as solver tasks."""
