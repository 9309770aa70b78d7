"""What `/ih` does for the author of a hook."""
