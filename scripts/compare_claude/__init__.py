"""Compares the hooks of Claude Code and Superagent, turn by turn."""
