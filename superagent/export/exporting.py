"""Makes a project's active hooks work inside other agents."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.core.text import join_lines
from superagent.export.agents.registry import AGENT_NAMES, find_agent, find_agents
from superagent.export.record import (
    PORTABLE_FILES,
    Export,
    exported_names,
    exported_parts,
    hook_of,
    is_internal,
    read_exports,
    record_path,
    required_names,
    write_exports,
    yaml_entry,
)
from superagent.hooks.definitions import Hook
from superagent.hooks.formats import agents_yaml
from superagent.hooks.hub import HookHub
from superagent.hooks.observers import without_offers
from superagent.system.storage import locked

Exports = dict[str, Export]  # By the agent's name.


def export_hooks(hub: HookHub, agents: Sequence[str], names: Sequence[str] | None = None) -> str:
    """Add these hooks to the agents' own. With no names, the agents run every active internal hook."""
    agent_names = [agent.name for agent in find_agents(agents)]
    hub.refresh()
    if hub.project.is_global:
        return _update(hub, lambda exports: {agent: _with_all_hooks(exports, agent) for agent in agent_names})
    added: set[str] = set()
    for name in names or ():
        added.update(_names_to_record(hub, name))
    if names is None and not exported_names(hub, Export()):
        raise SuperagentError(
            "No internal hook is active. Run `superagent ih activate NAME` first.\n"
            f"For another format: superagent hooks add --names NAME --agents {','.join(agent_names)}"
        )

    def add(exports: Exports) -> Exports:
        changed = {}
        for agent in agent_names:
            if names is None:
                changed[agent] = _with_all_hooks(exports, agent)
            else:
                changed[agent] = _with_hooks(exports.get(agent, Export(only=())), added)
        return changed

    return _update(hub, add)


def unexport_hooks(hub: HookHub, names: Sequence[str]) -> str:
    """Take these hooks out of every agent. The text is empty when none of them was exported."""

    def take_out(exports: Exports) -> Exports:
        changed = {}
        for agent, export in exports.items():
            if agent in AGENT_NAMES and any(export.includes(name) for name in names):
                changed[agent] = _without_hooks(export, names)
        return changed

    exports = read_exports(hub.project)
    if hub.project.is_global and exports:
        # The entries serve every hook, so only the links to skills can change.
        hub.refresh()
        _update(hub, lambda exports: {agent: exports[agent] for agent in AGENT_NAMES if agent in exports})
        return ""
    _refuse_globally_exported(hub, names)
    if not exports:
        return ""
    required = required_names(hub.project).intersection(names)
    if required:
        raise SuperagentError(
            f'Hook "{min(required)}" is required by hooks.lock, so it goes wherever a hook does.\n'
            f"To take all hooks out: superagent ih export --agents {','.join(exports)} --remove"
        )
    affected_agents = list(take_out(exports))
    if not affected_agents:
        return ""
    hub.refresh()
    report = _update(hub, take_out)
    short_names = [name.rpartition("#")[2] for name in names]
    return f"Took {', '.join(short_names)} out of {', '.join(affected_agents)}.\n{report}"


def _refuse_globally_exported(hub: HookHub, names: Sequence[str]) -> None:
    agents = read_exports(hub.project.global_project)
    for name in names:
        if agents and is_internal(name) and name in hub.activated:
            raise SuperagentError(
                f"The global export gives {', '.join(agents)} every active hook. "
                f"To take this one out: superagent ih deactivate {name}"
            )


def remove_exports(hub: HookHub, agents: Sequence[str]) -> str:
    """Take all of our entries out of these agents' files. With no agents, out of all that got an export."""
    agents = agents or [agent for agent in read_exports(hub.project) if agent in AGENT_NAMES]
    if not agents:
        return "No export is recorded here. To clean an agent's files anyway, name it with --agents."
    agent_names = [agent.name for agent in find_agents(agents)]

    def clear(exports: Exports) -> Exports:
        return {agent: exports.get(agent, Export())._replace(only=(), others=()) for agent in agent_names}

    return _update(hub, clear)


def _with_all_hooks(exports: Exports, agent: str) -> Export:
    return exports.get(agent, Export())._replace(only=None, without=())


def _with_hooks(export: Export, names: set[str]) -> Export:
    internal = {name for name in names if is_internal(name)}
    if export.only is not None:
        export = export._replace(only=sorted(internal.union(export.only)))
    return export._replace(
        without=sorted(set(export.without) - internal),
        others=sorted(set(export.others) | (names - internal)),
    )


def _without_hooks(export: Export, names: Sequence[str]) -> Export:
    internal = {name for name in names if is_internal(name)}
    others = [other for other in export.others if other not in names and hook_of(other) not in names]
    return export._replace(without=sorted(internal.union(export.without)), others=others)


def _names_to_record(hub: HookHub, given: str) -> list[str]:
    """Check a name that the user gave. agents.yaml stands for each of its entries."""
    yaml_entries = []
    may_mean_yaml = given == agents_yaml.HOOK or given not in hub.sources
    if may_mean_yaml and agents_yaml.HOOK in hub.sources:
        yaml_entries = [handler.name for handler in hub.load(agents_yaml.HOOK).handlers]
    if given in yaml_entries:
        _check_exportable(hub, agents_yaml.HOOK)
        return [yaml_entry(given)]

    name = hub.find(given).name
    _check_exportable(hub, name)
    if name == agents_yaml.HOOK:
        return [yaml_entry(entry) for entry in yaml_entries]
    return [name]


def _check_exportable(hub: HookHub, name: str) -> None:
    if not is_internal(name) and name not in PORTABLE_FILES:
        raise SuperagentError(
            f"{name} cannot be exported. Internal hooks can, and those of {', '.join(PORTABLE_FILES)}."
        )
    if name not in hub.activated:
        raise SuperagentError(f'Hook "{name}" is not active. Run `superagent ih activate {name}` first.')


def _exported_hooks(hub: HookHub, export: Export) -> list[Hook]:
    names = exported_names(hub, export)
    if hub.flags.no_hooks and names:
        raise ConfigError("With --no-hooks there is nothing to export. Leave the flag out.")
    states = [hub.states[name] for name in names]
    # Entries that were made without a broken hook would leave its guards out.
    problems = [state.problem for state in states if state.problem]
    if problems:
        raise ConfigError(join_lines("No agent's config was changed.", *problems))
    hooks = []
    for state in states:
        if state.hook and state.hook.name in hub.observing:
            hooks += exported_parts(without_offers(state.hook), export)
        elif state.hook:
            hooks += exported_parts(state.hook, export)
    return hooks


def _update(hub: HookHub, change: Callable[[Exports], Exports]) -> str:
    """Rewrite the agents' files and the record. `change` gets all exports, and returns those that change."""
    # Commands that merely might export are spared these imports.
    from superagent.export.changes import Content, applying
    from superagent.export.git_status import plan_exclusions
    from superagent.export.plan import created_files, plan_export
    from superagent.export.report import describe

    project = hub.project
    with locked(record_path(project).with_suffix(".lock")):
        old_exports = read_exports(project)
        exports = dict(old_exports)
        plans = []
        changes: dict[Path, Content] = {}
        for agent_name, export in change(exports).items():
            plan = plan_export(project, find_agent(agent_name), _exported_hooks(hub, export), export)
            plans.append(plan)
            exports[agent_name] = plan.export
            changes.update(plan.changes)
        created: set[str] = set()
        for agent_name in exports.keys() & set(AGENT_NAMES):
            created |= created_files(project, find_agent(agent_name), exports[agent_name], changes)
        exclusions = plan_exclusions(project, created)

        with ExitStack() as edits:
            # An agent's config may be one of our hooks too, and our own entries must not break its pin.
            for path in changes:
                edits.enter_context(hub.accepting_edit(str(path)))
            top = project.env.home if project.is_global else project.root
            with _recorded_first(project, old_exports, exports), applying(exclusions | changes, top):
                write_exports(project, exports)
    return describe(project, plans)


@contextmanager
def _recorded_first(project: Project, old: Exports, new: Exports) -> Iterator[None]:
    """Record all that either state needs for its removal, so that a kill in the block can be undone."""
    both = {}
    for agent, export in new.items():
        before = old.get(agent, Export())
        both[agent] = export._replace(
            events=before.events or export.events,
            links=sorted({*before.links, *export.links}),
            originals={**before.originals, **export.originals},
        )
    had_record = record_path(project).exists()
    write_exports(project, both)
    try:
        yield
    except BaseException:
        if had_record:
            write_exports(project, old)
        else:
            record_path(project).unlink()
        raise
