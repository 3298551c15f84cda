"""Skinned characters, as glTF and VRM files hold them."""
