"""Motion capture in BVH."""
