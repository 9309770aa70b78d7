"""Hooks that are Python classes, and run inside the host."""
