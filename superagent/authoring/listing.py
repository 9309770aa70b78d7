"""Every hook of a project, active or not, with its state and what it offers."""

import os
from collections.abc import Iterable, Sequence

from superagent.authoring.packages.glance import may_have_packages
from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.project import Project, git_root
from superagent.core.text import JsonObject, count, one_line
from superagent.export.outdated import Gap, export_gaps
from superagent.hooks.definitions import PLAIN_PROMPT, Handler, Hook, Source
from superagent.hooks.formats import native
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, read_lock
from superagent.hooks.rules.gate import RuleGate

MAX_LISTED_SKILLS = 5
MAX_LISTED_NAMES = 20
MAX_RULES_CHARACTERS = 200

_REQUIRED_DOCS = {
    "README.md": "Add one that says what the hook does.",
    "CHANGELOG.md": "Add one that lists its versions.",
}


@frozen
class HookStatus:
    name: str
    state: str
    active: bool = False
    source: Source | None = None  # None for a hook that is gone, or not installed yet.
    hook: Hook | None = None
    problem: str = ""  # Why it cannot be loaded.
    warnings: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()  # Where its exports are out of date, which is not the hook's fault.
    needs_install: bool = False
    observing: bool = False
    server_tools: tuple[str, ...] = ()  # What its MCP servers have listed, if they were asked.

    @property
    def remarks(self) -> tuple[str, ...]:
        """The problem, if there is one, followed by the warnings."""
        if self.problem:
            return (self.problem, *self.warnings)
        return self.warnings


def list_hooks_with_status(hub: HookHub) -> list[HookStatus]:
    """Return every hook that is on disk, activated, required or locked, sorted by name."""
    names = hub.sources.keys() | hub.activated | hub.states.keys()
    all_gaps = export_gaps(hub)
    statuses = []
    for name in names:
        gaps = tuple(gap for gap in all_gaps if gap.hook == name)
        statuses.append(_status(hub, name, gaps))
    for name in locked_hooks(hub.project).keys() - names:
        warning = f'Hook "{name}" is in hooks.lock, but it is not installed. Run: superagent ih sync'
        statuses.append(HookStatus(name, state="not installed", warnings=(warning,)))
    return sorted(statuses, key=lambda status: status.name)


def locked_hooks(project: Project) -> dict[str, LockEntry]:
    """Return the lock file's entries, or none if it cannot be read."""
    try:
        return read_lock(project)
    except ConfigError:  # The loader reports it.
        return {}


def _status(hub: HookHub, name: str, gaps: tuple[Gap, ...]) -> HookStatus:
    source = hub.sources.get(name)
    loaded = hub.states.get(name)
    active = name in hub.activated
    hook = None
    problem = ""
    if loaded:
        active = active or loaded.active
        hook = loaded.hook
        problem = loaded.problem
    if source and not hook:
        try:
            hook = hub.load(name)
        except ConfigError as error:
            problem = problem or str(error)
    state = _describe_state(hub, name, active=active, has_problem=bool(problem))
    needs_install = hook is not None and may_have_packages(hook) and _needs_install(hook)
    if needs_install:
        state += ", needs install"
    return HookStatus(
        name=name,
        state=state,
        active=active,
        source=source,
        hook=hook,
        problem=problem,
        warnings=_warnings(hub, name, hook),
        gaps=gaps,
        needs_install=needs_install,
        observing=name in hub.observing,
    )


def _needs_install(hook: Hook) -> bool:
    # Imported late, as every start imports this module.
    from superagent.authoring.packages.needs import urgent_needs

    try:
        return bool(urgent_needs(hook))
    except ConfigError:  # `ih check` reports a broken dependency file.
        return False


def _describe_state(hub: HookHub, name: str, *, active: bool, has_problem: bool) -> str:
    exists = name in hub.sources
    loaded = hub.states.get(name)
    words = ["active" if active else "inactive"]
    if name in hub.observing:
        words = ["observing"]
    if hub.is_pinned(name):
        words.append("pinned")
    if active and not exists:
        words.append("gone")
    if loaded and not loaded.active:  # An inactive hook has a state only if the project requires it.
        words.append("required")
    elif exists and has_problem:
        words.append("changed" if loaded and loaded.held else "broken")
    return ", ".join(words)


def _warnings(hub: HookHub, name: str, hook: Hook | None) -> tuple[str, ...]:
    collisions = [each.message for each in hub.offers.collisions if each.hook == name and each.is_mistake]
    if not hook:
        return tuple(collisions)
    warnings = [*hook.warnings, *collisions]
    if name in hub.sources:
        warnings += missing_docs(hub.sources[name])
    return tuple(warnings)


def missing_docs(source: Source) -> list[str]:
    if source.format is not native:
        return []
    warnings = []
    for file_name, fix in _REQUIRED_DOCS.items():
        if not os.path.exists(source.path / file_name):
            warnings.append(f'Hook "{source.name}" has no {file_name}. {fix}')
    if git_root(source.path.resolve()) is None:
        warnings.append(f'Hook "{source.name}" is in no git repository. Run git init in its folder.')
    return warnings


def all_handlers(hook: Hook) -> list[Handler]:
    """Return the hook's own handlers, and those of the sub-agents that it defines."""
    handlers = list(hook.handlers)
    for agent in hook.agents:
        handlers += agent.handlers
    return handlers


def rule_gates(hook: Hook) -> list[RuleGate]:
    """Return the gate that the hook's `rules` make, if it has any."""
    return [handler.action for handler in hook.handlers if isinstance(handler.action, RuleGate)]


def event_names(handlers: Iterable[Handler]) -> list[str]:
    """Return the events that these handlers take, each once."""
    return list(dict.fromkeys(handler.event.value for handler in handlers))


def offered_names(hook: Hook) -> dict[str, list[str]]:
    """Map each kind of thing that the hook offers to the names to show for it."""
    commands = []
    for command in hook.commands:
        commands += [f"/{name}" for name in (command.name, *command.aliases)]
    agents = []
    for agent in hook.agents:
        if agent.handlers:
            agents.append(f"{agent.name} ({', '.join(event_names(agent.handlers))})")
        else:
            agents.append(agent.name)
    skills = [skill.name for skill in hook.skills]
    if len(skills) > MAX_LISTED_SKILLS:
        skills = [f"{len(skills):,}"]
    offered = {
        "tools": [tool.name for tool in hook.tools],
        "MCP servers": [server.name for server in hook.mcp_servers],
        "commands": _or_count(commands),
        "events": event_names(hook.handlers),
        "sub-agents": _or_count(agents),
        "skills": skills,
        "rules": [one_line(str(gate), MAX_RULES_CHARACTERS) for gate in rule_gates(hook)],
        "deny": [str(rule) for rule in hook.deny_rules],
    }
    return {kind: names for kind, names in offered.items() if names}


def _or_count(names: list[str]) -> list[str]:
    if len(names) > MAX_LISTED_NAMES:
        return [f"{len(names):,}"]
    return names


def describe_offers(hook: Hook | None, server_tools: Sequence[str] = ()) -> str:
    """Sum up what a hook offers in one line, which is empty for a hook that could not be loaded."""
    if hook is None:
        return ""
    parts = [f"{kind}: {', '.join(names)}" for kind, names in offered_names(hook).items()]
    if server_tools:
        parts.append(f"MCP tools: {', '.join(server_tools)}")
    return "; ".join(parts) or "nothing"


def describe_what_runs(hook: Hook) -> str:
    """Sum up what the user agrees to by activating the hook."""
    code = [action for action in hook.actions if not isinstance(action, RuleGate)]
    commands = dict.fromkeys(one_line(str(action), 200) for action in code)
    commands.pop(PLAIN_PROMPT, None)
    parts = []
    if len(commands) > MAX_LISTED_NAMES:
        parts.append(f"runs {len(commands):,} commands, which `superagent ih view {hook.name}` shows")
    elif commands:
        parts.append(f"runs {' · '.join(commands)}")
    elif not hook.mcp_servers:
        parts.append("runs no code")
    for server in hook.mcp_servers:
        verb = "connects to" if server.url else "starts"
        parts.append(f"{verb} the MCP server {one_line(str(server), 200)}")
    parts += [f"has {gate.summary()}" for gate in rule_gates(hook)]
    events = event_names(all_handlers(hook))
    if events:
        parts.append(f"on {', '.join(events)}")
    if hook.skills:
        parts.append(count(len(hook.skills), "skill"))
    if hook.agents:
        parts.append(count(len(hook.agents), "sub-agent"))
    return "; ".join(parts)


def status_as_json(status: HookStatus) -> JsonObject:
    hook = status.hook or Hook(status.name)
    format_name = None
    path = None
    if status.source:
        format_name = status.source.format.NAME
        path = str(status.source.path)
    return {
        "name": status.name,
        "format": format_name,
        "path": path,
        "active": status.active,
        "observing": status.observing,
        "state": status.state,
        "needsInstall": status.needs_install,
        "description": hook.description,
        "sandbox": None if hook.confined_to is None else hook.confined_to.as_json(),
        "tools": [*(tool.name for tool in hook.tools), *status.server_tools],
        "mcpServers": [server.name for server in hook.mcp_servers],
        "commands": [{"name": command.name, "aliases": command.aliases} for command in hook.commands],
        "events": [handler.event for handler in all_handlers(hook)],
        "rules": [entry.as_json() for gate in rule_gates(hook) for entry in gate.entries],
        "subagents": [agent.name for agent in hook.agents],
        "skills": [skill.name for skill in hook.skills],
        "problems": [*status.remarks, *(gap.text for gap in status.gaps)],
    }
