"""Claude Code's settings, plugins and commands, and the dialect that its hooks speak."""
