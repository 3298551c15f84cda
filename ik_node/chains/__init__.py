"""Stateless geometry for single chains of bones."""
