"""Finds the hooks that count as exported, but that an agent's files do not reach yet."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.export.agents.registry import AGENTS, ExternalAgent
from superagent.export.entries import needed_events
from superagent.export.record import (
    Export,
    exported_names,
    exported_parts,
    is_internal,
    read_exports,
)
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub


class Gap(NamedTuple):
    hook: str
    part: str  # The hook's name, or that of an entry in agents.yaml.
    agent: str
    text: str


def export_gaps(hub: HookHub) -> list[Gap]:
    with suppress(ConfigError):  # Export itself reports a damaged record.
        exports = read_exports(hub.project)
        return [
            gap for name in exports if name in AGENTS for gap in agent_gaps(hub, AGENTS[name], exports[name])
        ]
    return []


def agent_gaps(
    hub: HookHub, agent: ExternalAgent, export: Export, *, events_only: bool = False
) -> Iterator[Gap]:
    if not export.events:
        return
    for name in exported_names(hub, export):
        for part in exported_parts(hub.active[name], export) if name in hub.active else ():
            needed = needed_events(agent, [part])
            missing = [
                event
                for event, closes in needed.items()
                if event not in export.events or (closes and not export.events[event])
            ]
            if not events_only and (part.tools or part.skills):
                missing += _missing_offers(hub.project, agent, part)
            if missing:
                state = "is not in force" if needed.keys() & missing else "is incomplete"
                text = (
                    f'Hook "{part.name}" {state} in {agent.title}, whose entries are missing or '
                    f"out of date for {', '.join(missing)}. Run: {_mending(agent, export, name, part)}"
                )
                yield Gap(name, part.name, agent.name, text)


def _missing_offers(project: Project, agent: ExternalAgent, hook: Hook) -> Iterator[str]:
    # `ih fire` asks only about events, and is spared these imports.
    from superagent.export.configs import has_our_server
    from superagent.export.plan import unlinked_skills

    if hook.tools and not has_our_server(project.root / agent.servers_file):
        yield "its tools"
    if unlinked_skills(project, agent, hook):
        yield "its skills"


def _mending(agent: ExternalAgent, export: Export, name: str, part: Hook) -> str:
    """`ih export` would widen a choice that was made by name."""
    if is_internal(name) and export.only is None and not export.without:
        return f"superagent ih export --agents {agent.name}"
    return f"superagent hooks add --names {shlex.quote(part.name)} --agents {agent.name}"
