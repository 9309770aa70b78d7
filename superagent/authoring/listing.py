"""Every hook of a project, active or not, with its state and what it offers."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from superagent.core.errors import ConfigError
from superagent.core.project import Project, git_root
from superagent.core.text import JsonObject, count, one_line
from superagent.export.outdated import Gap, export_gaps
from superagent.hooks.definitions import Handler, Hook, Source
from superagent.hooks.formats import native
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, read_lock


@dataclass(frozen=True)
class HookStatus:
    name: str
    source: Source | None  # None for a hook that is gone, or not installed yet.
    hook: Hook | None
    active: bool
    state: str
    problem: str  # Why it cannot be loaded.
    warnings: tuple[str, ...]
    gaps: tuple[Gap, ...] = ()  # No fault of the hook's own.

    @property
    def remarks(self) -> tuple[str, ...]:
        return (self.problem, *self.warnings) if self.problem else self.warnings


def list_hooks_with_status(hub: HookHub) -> list[HookStatus]:
    names = hub.sources.keys() | hub.activated | hub.states.keys()
    gaps = export_gaps(hub)
    found = [_found(hub, name, tuple(gap for gap in gaps if gap.hook == name)) for name in names]
    for name in locked_hooks(hub.project).keys() - names:
        advice = f'Hook "{name}" is in hooks.lock, but it is not installed. Run: superagent ih sync'
        found.append(HookStatus(name, None, None, False, "not installed", "", (advice,)))
    return sorted(found, key=lambda each: each.name)


def locked_hooks(project: Project) -> dict[str, LockEntry]:
    try:
        return read_lock(project)
    except ConfigError:  # The loader reports it.
        return {}


def _found(hub: HookHub, name: str, gaps: tuple[Gap, ...]) -> HookStatus:
    source, loaded = hub.sources.get(name), hub.states.get(name)
    active = bool(loaded and loaded.active) or name in hub.activated
    hook, problem = (loaded.hook, loaded.problem) if loaded else (None, "")
    if source and not hook:
        try:
            hook = hub.load(name)
        except ConfigError as error:
            problem = problem or str(error)
    is_unmet = loaded and not loaded.active
    marks = {
        "active" if active else "inactive": True,
        "pinned": hub.is_pinned(name),
        "gone": active and not source,
        "changed" if loaded and loaded.held else "broken": source and problem and not is_unmet,
        "required": is_unmet,
    }
    collisions = [message for owner, message in hub.offers.collisions if owner == name]
    warnings = (
        *(hook.warnings if hook else ()),
        *collisions,
        *(missing_docs(source) if source and hook else ()),
    )
    state = ", ".join(mark for mark, holds in marks.items() if holds)
    return HookStatus(name, source, hook, active, state, problem, warnings, gaps)


def missing_docs(source: Source) -> list[str]:
    if source.format is not native:
        return []
    needs = {
        "README.md": "Add one that says what the hook does.",
        "CHANGELOG.md": "Add one that lists its versions.",
    }
    missing = [
        f'Hook "{source.name}" has no {name}. {fix}'
        for name, fix in needs.items()
        if not os.path.exists(source.path / name)
    ]
    if git_root(source.path.resolve()) is None:
        missing.append(f'Hook "{source.name}" is in no git repository. Run git init in its folder.')
    return missing


def all_handlers(hook: Hook) -> list[Handler]:
    """Its own, and those of the sub-agents that it defines."""
    return [*hook.handlers, *(handler for agent in hook.agents for handler in agent.handlers)]


def _events(handlers: Iterable[Handler]) -> list[str]:
    return list(dict.fromkeys(handler.event.value for handler in handlers))


def offers_in_brief(hook: Hook) -> str:
    skills = [skill.name for skill in hook.skills]
    kinds = {
        "tools": [tool.name for tool in hook.tools],
        "commands": [f"/{name}" for command in hook.commands for name in (command.name, *command.aliases)],
        "events": _events(hook.handlers),
        "sub-agents": [
            f"{agent.name} ({', '.join(_events(agent.handlers))})" if agent.handlers else agent.name
            for agent in hook.agents
        ],
        "skills": skills if len(skills) <= 5 else [f"{len(skills):,}"],
        "deny": list(map(str, hook.deny_rules)),
    }
    return "; ".join(f"{kind}: {', '.join(names)}" for kind, names in kinds.items() if names) or "nothing"


def would_run(hook: Hook) -> str:
    """What the user agrees to by activating it."""
    commands = dict.fromkeys(one_line(str(action), 200) for action in hook.actions)
    parts = [f"runs {' · '.join(commands)}" if commands else "runs no code"]
    if events := _events(all_handlers(hook)):
        parts.append(f"on {', '.join(events)}")
    if hook.skills:
        parts.append(count(len(hook.skills), "skill"))
    return "; ".join(parts)


def as_json(found: HookStatus) -> JsonObject:
    hook = found.hook or Hook(found.name)
    return {
        "name": found.name,
        "format": found.source and found.source.format.NAME,
        "path": found.source and str(found.source.path),
        "active": found.active,
        "state": found.state,
        "description": hook.description,
        "tools": [tool.name for tool in hook.tools],
        "commands": [{"name": command.name, "aliases": command.aliases} for command in hook.commands],
        "events": [handler.event for handler in all_handlers(hook)],
        "subagents": [agent.name for agent in hook.agents],
        "skills": [skill.name for skill in hook.skills],
        "problems": [*found.remarks, *(gap.text for gap in found.gaps)],
    }
