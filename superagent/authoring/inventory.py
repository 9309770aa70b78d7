"""Every hook of every format, with where it lives and which agents run it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.listing import HookStatus, describe_offers, event_names, list_hooks_with_status
from superagent.core.project import Project
from superagent.documents import read_yaml
from superagent.export.outdated import Gap
from superagent.export.record import Export, exported_names, exports_in_force, yaml_entry
from superagent.hooks import activation
from superagent.hooks.definitions import Handler, Program
from superagent.hooks.formats import agents_yaml
from superagent.hooks.hub import HookHub


class InventoryItem(NamedTuple):
    name: str
    scope: str
    state: str
    agents: list[str]
    offers: str
    script: Path | None = None  # Only for an entry of agents.yaml.
    remarks: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


def inventory(hub: HookHub) -> list[InventoryItem]:
    """List the hooks. Each entry of agents.yaml is an item, since its user thinks of it as a hook."""
    all_exports = exports_in_force(hub.project)
    names_by_agent = {agent: exported_names(hub, export) for agent, export in all_exports.items()}
    items: list[InventoryItem] = []
    for status in list_hooks_with_status(hub):
        agents = sorted(agent for agent, names in names_by_agent.items() if status.name in names)
        hook = status.hook
        if status.name == agents_yaml.HOOK and hook and hook.handlers and not status.problem:
            exports = {agent: all_exports[agent] for agent in agents}
            items += _yaml_items(hub.project, status, hook.handlers, exports)
        else:
            items.append(_hook_item(status, agents))
    return items


def _hook_item(status: HookStatus, agents: list[str]) -> InventoryItem:
    return InventoryItem(
        name=status.name,
        scope="user" if activation.is_home_file(status.name) else "project",
        state=status.state,
        agents=agents,
        offers=describe_offers(status.hook),
        remarks=status.remarks,
        gaps=status.gaps,
    )


def _yaml_items(
    project: Project, status: HookStatus, handlers: Sequence[Handler], exports: dict[str, Export]
) -> Iterator[InventoryItem]:
    user_entries = _user_entry_names(project)
    handlers_by_entry: dict[str, list[Handler]] = {}
    for handler in handlers:
        handlers_by_entry.setdefault(handler.name, []).append(handler)

    for name, entry_handlers in handlers_by_entry.items():
        action = entry_handlers[-1].action
        script = None
        if isinstance(action, Program):
            script = action.scripts[0]
        yield InventoryItem(
            name=name,
            scope="user" if name in user_entries else "system",
            state=status.state,
            agents=[agent for agent, export in exports.items() if export.includes(yaml_entry(name))],
            offers=f"events: {', '.join(event_names(entry_handlers))}",
            script=script,
            remarks=status.remarks,
            gaps=tuple(gap for gap in status.gaps if gap.part == name),
        )


def _user_entry_names(project: Project) -> set[str]:
    """Return the entries of the user's agents.yaml, as opposed to the system's."""
    user_file = agents_yaml.layers(project.env)[0]
    if not user_file.exists():
        return set()
    document = read_yaml(user_file) or {}
    return {str(name) for name in document.get("hooks") or {}}
