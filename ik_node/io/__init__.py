"""All that meets a file or a device."""
