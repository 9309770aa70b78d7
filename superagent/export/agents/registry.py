"""The other agents: where each keeps its project config, and what it calls our events."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.hooks.event_table import Event

SERVER = "superagent"  # Our MCP server's name in their configs.


class ExternalAgent(NamedTuple):
    name: str
    title: str
    hooks_file: str
    servers_file: str
    skills_folder: str
    events: Mapping[str, Event]
    next_step: str
    timeout_unit: int = 1  # To a second.
    hides_user_only_skills: bool = False
    # Codex lets the call through on a hook's question, and Gemini CLI without a terminal waits for ever.
    can_ask: bool = False
    # Its settings files, the strongest first, then the key and the value that switch every hook off.
    off_switch: tuple[tuple[str, ...], str, bool] = ((), "", False)


_SHARED_EVENTS = {
    "PreToolUse": Event.PRE_TOOL,
    "PostToolUse": Event.POST_TOOL,
    "UserPromptSubmit": Event.USER_PROMPT,
    "Stop": Event.STOP,
    "SubagentStop": Event.STOP,
    "SessionStart": Event.SESSION_START,
    "SessionEnd": Event.SESSION_END,
    "PreCompact": Event.PRE_COMPACT,
}

AGENTS = {
    agent.name: agent
    for agent in (
        ExternalAgent(
            "claude",
            "Claude Code",
            ".claude/settings.local.json",
            ".mcp.json",
            ".claude/skills",
            _SHARED_EVENTS | {"PostToolUseFailure": Event.POST_TOOL, "Notification": Event.NOTIFICATION},
            "Restart Claude Code.",
            hides_user_only_skills=True,
            can_ask=True,
            off_switch=(
                (".claude/settings.local.json", ".claude/settings.json", "~/.claude/settings.json"),
                "disableAllHooks",
                True,
            ),
        ),
        ExternalAgent(
            "codex",
            "Codex",
            ".codex/hooks.json",
            ".codex/config.toml",
            ".codex/skills",
            _SHARED_EVENTS,
            "Restart Codex, and trust this folder and the entries (/hooks).\nUntil then it skips them.",
            off_switch=((".codex/config.toml", "~/.codex/config.toml"), "features.hooks", False),
        ),
        ExternalAgent(
            "gemini",
            "Gemini CLI",
            ".gemini/settings.json",
            ".gemini/settings.json",
            ".gemini/skills",
            {
                "BeforeTool": Event.PRE_TOOL,
                "AfterTool": Event.POST_TOOL,
                "BeforeAgent": Event.USER_PROMPT,
                "AfterAgent": Event.STOP,
                "SessionStart": Event.SESSION_START,
                "SessionEnd": Event.SESSION_END,
                "PreCompress": Event.PRE_COMPACT,
                "Notification": Event.NOTIFICATION,
            },
            "Restart Gemini CLI, and trust this folder. Until then it skips the entries.",
            timeout_unit=1000,
            off_switch=((".gemini/settings.json", "~/.gemini/settings.json"), "hooksConfig.enabled", False),
        ),
    )
}


def find_agent(name: str) -> ExternalAgent:
    if agent := AGENTS.get(name.strip().lower()):
        return agent
    advice = did_you_mean(name, AGENTS) or f" The agents are {', '.join(AGENTS)}."
    raise ConfigError(f'There is no agent "{name}".{advice}')


def find_agents(names: Iterable[str]) -> list[ExternalAgent]:
    """Each name may be several, joined by commas."""
    words = [word for name in names for word in name.split(",") if word.strip()]
    if not words:
        raise ConfigError(f"Name at least one agent: --agents {','.join(AGENTS)}")
    return list({agent.name: agent for agent in map(find_agent, words)}.values())
