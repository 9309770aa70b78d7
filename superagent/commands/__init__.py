"""Slash commands: the registry and the built-in ones."""
