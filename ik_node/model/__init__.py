"""A URDF as a kinematic model, and which of its links is which body part."""
