"""Where a Claude Code plugin keeps its files."""

MANIFEST = ".claude-plugin/plugin.json"
HOOKS_FILE = "hooks/hooks.json"
INSTALLED = "~/.claude/plugins"  # Also how the name of each plugin that is installed there begins.
