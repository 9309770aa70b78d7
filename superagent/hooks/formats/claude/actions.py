"""Reads what a Claude Code handler does: run a command, post to an address or ask a model."""

import re
from collections.abc import Callable
from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.core.secrets import known_secrets
from superagent.hooks.definitions import Action
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.user_config import PLACEHOLDER, line_with_values
from superagent.hooks.runners.http import HttpAction
from superagent.hooks.runners.prompt import PromptAction

_REWAKE_KEYS = ("asyncRewake", "rewakeMessage", "rewakeSummary")
_ANTHROPIC_MODEL = lazy_regex(r"claude-|(?:haiku|sonnet|opus|default)\b")


class HandlerType(NamedTuple):
    """One value of a handler's `type`."""

    keys: tuple[str, ...]  # The options that only this type has.
    read_action: Callable[[Fields, ClaudeEnv, float], Action]
    default_timeout: float | None = None  # None leaves it to the event.


def _read_command(entry: Fields, claude_env: ClaudeEnv, timeout: float) -> Action:
    command = entry.text("command")
    words = (command, *entry.texts("args"))
    if any(PLACEHOLDER.search(word) for word in words):
        if "args" not in entry:
            advice = 'Read $CLAUDE_PLUGIN_OPTION_KEY, or give the words under "args".'
            raise entry.error("command", f"a shell line cannot take ${{user_config.KEY}}. {advice}")
        expanded = [claude_env.expand_paths(word) for word in words]
        return claude_env.program(line_with_values(entry, expanded, claude_env.owner), timeout)
    if "args" in entry:
        # No shell runs these words, so nothing else would expand the paths.
        return claude_env.program(tuple(claude_env.expand_paths(word) for word in words), timeout)
    if entry.text("shell", "bash") != "bash":
        raise entry.error("shell", "Superagent runs these commands under bash only.")
    return claude_env.program(command, timeout)


def _read_http(entry: Fields, claude_env: ClaudeEnv, timeout: float) -> Action:
    url = entry.text("url")
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise entry.wrong("url", "an address that begins with http:// or https://")
    headers = entry.variables("headers")
    allowed = entry.texts("allowedEnvVars")
    project = claude_env.project
    return HttpAction(
        url, headers, allowed, claude_env.variables, timeout, project.env, known_secrets(project)
    )


def _read_prompt(entry: Fields, claude_env: ClaudeEnv, timeout: float) -> Action:
    model: str | None = entry.text("model", "")
    if not model or _ANTHROPIC_MODEL.match(model):
        model = None  # The session's own model answers.
    return PromptAction(entry.text("prompt"), model, timeout)


HANDLER_TYPES = {
    "command": HandlerType(("command", "args", "async", "shell", *_REWAKE_KEYS), _read_command),
    "http": HandlerType(("url", "headers", "allowedEnvVars"), _read_http),
    "prompt": HandlerType(("prompt", "model", "continueOnBlock"), _read_prompt, default_timeout=30.0),
}
