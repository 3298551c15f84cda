"""A whole motion as arrays: how it is measured, and what is done to it between the solver and a file."""
