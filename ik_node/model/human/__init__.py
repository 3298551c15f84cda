"""Any humanoid as the skeleton that animation programs expect, for BVH, VRM Animation and VMC."""
