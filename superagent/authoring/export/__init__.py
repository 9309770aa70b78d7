"""Makes a project's active internal hooks work inside other agents."""

from collections.abc import Callable, Sequence

from superagent.authoring.export.agents import AGENTS, find_agents
from superagent.authoring.export.record import (
    VERSION,
    Export,
    exported_names,
    is_internal,
    read_exports,
    record_path,
)
from superagent.errors import ConfigError, SuperagentError
from superagent.hooks.hub import HookHub
from superagent.hooks.records import Hook
from superagent.storage import locked, write_json

Choose = Callable[[dict[str, Export]], dict[str, Export]]  # From what is exported to what changes.


def export_hooks(hub: HookHub, agents: Sequence[str], names: Sequence[str] | None = None) -> str:
    """Add these hooks to the agents' own. With no names, the agents run every active internal hook."""
    chosen = [agent.name for agent in find_agents(agents)]
    hub.refresh()
    added = [_exportable(hub, name) for name in names or ()]
    if not exported_names(hub.catalog, Export()):
        raise SuperagentError("No internal hook is active. Run `superagent ih activate NAME` first.")

    def widened(old: Export | None) -> Export:
        if names is None:
            return (old or Export())._replace(only=None, without=())
        old = old or Export(only=())
        only = None if old.only is None else sorted({*old.only, *added})
        return old._replace(only=only, without=sorted({*old.without} - {*added}))

    return _update(hub, lambda exports: {agent: widened(exports.get(agent)) for agent in chosen})


def unexport_hooks(hub: HookHub, names: Sequence[str]) -> str:
    """Take these hooks out of every agent. The text is empty when none of them was exported."""
    internal = [name for name in names if is_internal(hub.catalog, name)]

    def narrowed(exports: dict[str, Export]) -> dict[str, Export]:
        return {
            agent: export._replace(without=sorted({*export.without, *internal}))
            for agent, export in exports.items()
            if agent in AGENTS and any(map(export.includes, internal))
        }

    if not (agents := narrowed(read_exports(hub.catalog.project))):
        return ""
    hub.refresh()
    return f"Took {', '.join(internal)} out of {', '.join(agents)}.\n{_update(hub, narrowed)}"


def remove_exports(hub: HookHub, agents: Sequence[str]) -> str:
    chosen = [agent.name for agent in find_agents(agents)]
    return _update(
        hub, lambda exports: {each: exports.get(each, Export())._replace(only=()) for each in chosen}
    )


def _exportable(hub: HookHub, typed: str) -> str:
    name = hub.catalog.find(typed).name
    if not is_internal(hub.catalog, name):
        raise SuperagentError(f'"{name}" is not under internal-hooks/, and only those hooks can be exported.')
    if name not in hub.catalog.stored:
        raise SuperagentError(f'Hook "{name}" is not active. Run `superagent ih activate {name}` first.')
    return name


def _hooks(hub: HookHub, export: Export) -> list[Hook]:
    """Entries that were made without a broken hook would leave its guards out."""
    if hub.catalog.disabled and exported_names(hub.catalog, export):
        raise ConfigError("With --no-hooks there is nothing to export. Leave the flag out.")
    states = [hub.loader.loaded[name] for name in exported_names(hub.catalog, export)]
    if problems := [state.problem for state in states if state.problem]:
        raise ConfigError("\n".join(["No agent's config was changed.", *problems]))
    return [state.hook for state in states if state.hook]


def _update(hub: HookHub, choose: Choose) -> str:
    # `ih fire` imports this package on every tool call, and needs none of these.
    from superagent.authoring.export.changes import applied
    from superagent.authoring.export.plan import plan_export
    from superagent.authoring.export.report import describe

    project = hub.catalog.project
    with locked(record_path(project).with_suffix(".lock")):
        exports = read_exports(project)
        plans = [
            plan_export(project, AGENTS[agent], _hooks(hub, export), export)
            for agent, export in choose(exports).items()
        ]
        exports |= {plan.agent.name: plan.export for plan in plans}
        kept = {agent: export._asdict() for agent, export in exports.items() if export.events}
        with applied({path: new for plan in plans for path, new in plan.changes.items()}, project.root):
            write_json(record_path(project), {"version": VERSION, "agents": kept}, new_mode=0o600)
    return describe(project, plans)
