"""What the solver never gives up."""
