"""A terminal coding agent that anyone can extend in any language."""

__version__ = "0.2.0"
