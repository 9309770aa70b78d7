"""Where a Claude Code plugin keeps its files."""

MANIFEST = ".claude-plugin/plugin.json"
HOOKS_FILE = "hooks/hooks.json"
INSTALLED = "~/.claude/plugins"  # Also how the name of each plugin that is installed there begins.
MARKETPLACE = ".claude-plugin/marketplace.json"
SKILL_FILE = "SKILL.md"
ONLY_LISTED = "x-only-listed-skills"  # In a manifest that `ih add` wrote: `skills/` is not read by default.
