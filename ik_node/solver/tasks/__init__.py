"""What the solver tries to achieve."""
