"""Every hook of every format, with where it lives and which agents run it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.listing import HookStatus, list_hooks_with_status, offers_in_brief
from superagent.documents import read_yaml
from superagent.export.outdated import Gap
from superagent.export.record import Export, exported_names, read_exports, yaml_entry
from superagent.hooks import activation
from superagent.hooks.definitions import Handler, Program
from superagent.hooks.formats import agents_yaml
from superagent.hooks.hub import HookHub


class Item(NamedTuple):
    name: str
    scope: str
    state: str
    agents: list[str]
    offers: str
    script: Path | None = None  # Of an entry in agents.yaml, where each entry is a hook to its user.
    remarks: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


def inventory(hub: HookHub) -> list[Item]:
    exports = read_exports(hub.project)
    names = {agent: exported_names(hub, export) for agent, export in exports.items()}
    items: list[Item] = []
    for found in list_hooks_with_status(hub):
        items += _items(found, {each: exports[each] for each in sorted(names) if found.name in names[each]})
    return items


def _items(found: HookStatus, exports: dict[str, Export]) -> Iterator[Item]:
    if found.name == agents_yaml.HOOK and found.hook and found.hook.handlers and not found.problem:
        yield from _entries(found, found.hook.handlers, exports)
        return
    scope = "user" if activation.is_home_file(found.name) else "project"
    offers = offers_in_brief(found.hook) if found.hook else ""
    yield Item(found.name, scope, found.state, [*exports], offers, None, found.remarks, found.gaps)


def _entries(found: HookStatus, handlers: tuple[Handler, ...], exports: dict[str, Export]) -> Iterator[Item]:
    users_file = agents_yaml.layers()[0]
    users = (read_yaml(users_file) or {}).get("hooks") or {} if users_file.exists() else {}
    for name, action in {handler.name: handler.action for handler in handlers}.items():
        events = dict.fromkeys(handler.event for handler in handlers if handler.name == name)
        scope = "user" if name in map(str, users) else "system"
        script = action.scripts[0] if isinstance(action, Program) else None
        agents = [agent for agent, export in exports.items() if export.includes(yaml_entry(name))]
        offers, gaps = f"events: {', '.join(events)}", tuple(gap for gap in found.gaps if gap.part == name)
        yield Item(name, scope, found.state, agents, offers, script, found.remarks, gaps)
