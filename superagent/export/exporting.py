"""Makes a project's active hooks work inside other agents."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from superagent.core.errors import ConfigError, SuperagentError
from superagent.export.agents.registry import AGENTS, find_agents
from superagent.export.record import (
    PORTABLE_FILES,
    VERSION,
    Export,
    exported_names,
    exported_parts,
    hook_of,
    is_internal,
    read_exports,
    record_path,
    required_names,
    yaml_entry,
)
from superagent.hooks.definitions import Hook
from superagent.hooks.formats import agents_yaml
from superagent.hooks.hub import HookHub
from superagent.system.storage import locked, write_json

Choose = Callable[[dict[str, Export]], dict[str, Export]]  # From what is exported to what changes.


def export_hooks(hub: HookHub, agents: Sequence[str], names: Sequence[str] | None = None) -> str:
    """Add these hooks to the agents' own. With no names, the agents run every active internal hook."""
    chosen = [agent.name for agent in find_agents(agents)]
    hub.refresh()
    added = {each for name in names or () for each in _exportable(hub, name)}
    internal = set(filter(is_internal, added))
    if names is None and not exported_names(hub, Export()):
        raise SuperagentError(
            "No internal hook is active. Run `superagent ih activate NAME` first.\n"
            "For another format: superagent hooks add --names NAME --agents " + ",".join(chosen)
        )

    def widened(old: Export | None) -> Export:
        if names is None:
            return (old or Export())._replace(only=None, without=())
        old = old or Export(only=())
        return old._replace(
            only=None if old.only is None else sorted({*old.only, *internal}),
            without=sorted({*old.without} - internal),
            others=sorted({*old.others, *added - internal}),
        )

    return _update(hub, lambda exports: {agent: widened(exports.get(agent)) for agent in chosen})


def unexport_hooks(hub: HookHub, names: Sequence[str]) -> str:
    """Take these hooks out of every agent. The text is empty when none of them was exported."""
    project = hub.project

    def narrowed(exports: dict[str, Export]) -> dict[str, Export]:
        return {
            agent: export._replace(
                without=sorted({*export.without, *filter(is_internal, names)}),
                others=[each for each in export.others if each not in names and hook_of(each) not in names],
            )
            for agent, export in exports.items()
            if agent in AGENTS and any(map(export.includes, names))
        }

    exports = read_exports(project)
    if exports and (required := required_names(project) & {*names}):
        raise SuperagentError(
            f'Hook "{min(required)}" is required by hooks.lock, so it goes wherever a hook does.\n'
            f"To take all hooks out: superagent ih export --agents {','.join(exports)} --remove"
        )
    if not (agents := narrowed(exports)):
        return ""
    hub.refresh()
    shown = ", ".join(name.rpartition("#")[2] for name in names)
    return f"Took {shown} out of {', '.join(agents)}.\n{_update(hub, narrowed)}"


def remove_exports(hub: HookHub, agents: Sequence[str]) -> str:
    chosen = [agent.name for agent in find_agents(agents)]
    return _update(
        hub,
        lambda exports: {each: exports.get(each, Export())._replace(only=(), others=()) for each in chosen},
    )


def _exportable(hub: HookHub, typed: str) -> list[str]:
    """The names to record. agents.yaml stands for each of its entries."""
    entries = []
    if agents_yaml.HOOK in hub.sources and (typed == agents_yaml.HOOK or typed not in hub.sources):
        entries = [handler.name for handler in hub.load(agents_yaml.HOOK).handlers]
    name = agents_yaml.HOOK if typed in entries else hub.find(typed).name
    if not is_internal(name) and name not in PORTABLE_FILES:
        raise SuperagentError(
            f"{name} cannot be exported. Internal hooks can, and those of {', '.join(PORTABLE_FILES)}."
        )
    if name not in hub.activated:
        raise SuperagentError(f'Hook "{name}" is not active. Run `superagent ih activate {name}` first.')
    if name == agents_yaml.HOOK:
        return [yaml_entry(each) for each in ([typed] if typed in entries else entries)]
    return [name]


def _hooks(hub: HookHub, export: Export) -> list[Hook]:
    """Entries that were made without a broken hook would leave its guards out."""
    names = exported_names(hub, export)
    if hub.flags.no_hooks and names:
        raise ConfigError("With --no-hooks there is nothing to export. Leave the flag out.")
    states = [hub.states[name] for name in names]
    if problems := [state.problem for state in states if state.problem]:
        raise ConfigError("\n".join(["No agent's config was changed.", *problems]))
    return [each for state in states if state.hook for each in exported_parts(state.hook, export)]


def _update(hub: HookHub, choose: Choose) -> str:
    # `ih fire` imports this package on every tool call, and needs none of these.
    from superagent.export.changes import applied
    from superagent.export.plan import plan_export
    from superagent.export.report import describe

    project = hub.project
    with locked(record_path(project).with_suffix(".lock")):
        exports = read_exports(project)
        plans = [
            plan_export(project, AGENTS[agent], _hooks(hub, export), export)
            for agent, export in choose(exports).items()
        ]
        exports |= {plan.agent.name: plan.export for plan in plans}
        kept = {agent: export._asdict() for agent, export in exports.items() if export.events}
        changes = {path: new for plan in plans for path, new in plan.changes.items()}
        with ExitStack() as edits:
            # An agent's config may be one of our hooks too, and our own entries must not break its pin.
            for path in changes:
                edits.enter_context(hub.accepting_edit(str(path)))
            with applied(changes, project.root):
                write_json(record_path(project), {"version": VERSION, "agents": kept}, new_mode=0o600)
    return describe(project, plans)
