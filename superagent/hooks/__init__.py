"""The hook host."""
