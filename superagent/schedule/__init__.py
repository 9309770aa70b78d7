"""Loops and jobs: when they are due, and who runs them."""
