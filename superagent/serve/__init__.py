"""Entry points that need no terminal."""
