"""The `hooks` in the front matter of a skill, a command or an agent."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.text import clean
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import Handler, Hook, NewPart, Predicate
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.handlers import read_handlers
from superagent.hooks.new_parts import FRONT_MATTER_HOOKS


def front_matter_parts(hook: Hook, command_files: Sequence[Path], claude_env: ClaudeEnv) -> list[NewPart]:
    """Return the part that adds the handlers of the hook's skills, and of the commands in these files."""
    paths = [skill.path for skill in hook.skills if skill.has_hooks]
    paths = list(dict.fromkeys([*paths, *command_files]))
    if not paths:
        return []
    return [NewPart(FRONT_MATTER_HOOKS, partial(_add_handlers, paths, claude_env))]


def agent_handlers(front_matter: Fields, claude_env: ClaudeEnv) -> tuple[Handler, ...]:
    """Raises ConfigError for a gate that fails closed and cannot be read."""
    table = front_matter.child("hooks")
    # In an agent's own file, `Stop` means the end of that agent.
    events = dict(table.values)
    if "Stop" in events:
        events.setdefault("SubagentStop", events.pop("Stop"))
    return read_handlers([replace(table, values=events)], claude_env)


def _add_handlers(paths: Sequence[Path], claude_env: ClaudeEnv, hook: Hook) -> Hook:
    for path in paths:
        warnings: list[str] = []
        try:
            handlers = _read_while_in_use(path, claude_env, warnings)
        except ConfigError as error:
            hook = _without(path, hook)  # It must not run without its gate.
            warnings.append(f"Not loaded: {error}")
            handlers = []
        hook = replace(
            hook,
            handlers=(*hook.handlers, *handlers),
            warnings=(*hook.warnings, *warnings),
            configs=(*hook.configs, path),
        )
    return hook


def _read_while_in_use(path: Path, claude_env: ClaudeEnv, warnings: list[str]) -> list[Handler]:
    values, _ = split_front_matter(clean(read_text(path)), path, ("hooks",))
    table = Fields(values, path, warnings=warnings).child("hooks")
    variables = {**claude_env.variables, "CLAUDE_SKILL_DIR": str(path.parent)}
    name = path.parent.name if path.name.lower() == "skill.md" else path.stem
    in_use = Predicate(f"{name} in use", lambda context: context.host.uses_skill(str(path)))
    handlers = read_handlers([table], replace(claude_env, variables=variables))
    return [replace(handler, matches=(in_use, *handler.matches)) for handler in handlers]


def _without(path: Path, hook: Hook) -> Hook:
    skills = [skill for skill in hook.skills if skill.path != path]
    commands = [each for each in hook.commands if getattr(each.action, "file_with_hooks", None) != path]
    return replace(hook, skills=tuple(skills), commands=tuple(commands))
