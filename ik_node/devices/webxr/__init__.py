"""A page for a headset's browser, and the server behind it."""
