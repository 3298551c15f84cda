"""The adapter for Unitree's humanoids: arms, hands and walking."""
