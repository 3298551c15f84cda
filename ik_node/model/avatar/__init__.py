"""Turns a skinned character into an ordinary model, and poses its skin from that."""
