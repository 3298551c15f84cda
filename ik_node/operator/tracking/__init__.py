"""From raw device poses to clean poses at the operator's joint centres."""
