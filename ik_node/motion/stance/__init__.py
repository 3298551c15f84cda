"""How an avatar stands and steps. Places on the floor are complex numbers, x + iy, in metres."""
