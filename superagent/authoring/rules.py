"""`/ih rule`: adds a rule to a hook, which it makes and activates if need be."""

import os
import shutil
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from superagent.authoring.check.rule_tools import unknown_tool_problem
from superagent.authoring.listing import describe_what_runs, locked_hooks, rule_gates
from superagent.authoring.scaffold import check_name, create_repository
from superagent.authoring.switching import activate, warn_of_export_gaps
from superagent.core.console import Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project, git_root
from superagent.documents.json_editing import with_item_appended
from superagent.hooks.definitions import Hook
from superagent.hooks.formats.native import MANIFEST
from superagent.hooks.hub import HookHub
from superagent.hooks.rules.gate import RuleEntry, RuleGate
from superagent.hooks.rules.reading import KEY, read_pattern
from superagent.permissions.rules import Rule
from superagent.system.storage import locked, write_atomically, write_json

DEFAULT_HOOK = "rules"
EXAMPLE = "superagent ih rule deny 'bash(npm *)' --reason 'Use pnpm.'"

_DESCRIPTION = "Rules for the agent's tool calls."
_README = """\
# {name}

Rules for the agent's tool calls. They are in `hook.json`, and run no code.

```sh
superagent ih rule deny 'bash(npm *)' --reason 'Use pnpm.' --hook {name}
superagent ih log {name}
```
"""
_CHANGELOG = "# Changelog\n\n## 0.1.0\n\n- The first rules.\n"


def read_typed_rule(pattern: str, known_tools: Collection[str]) -> Rule:
    """Read a pattern from the command line. Raises ConfigError, with an example that works."""
    try:
        rule = read_pattern(pattern)
    except ConfigError as error:
        problem = str(error)
    else:
        problem = unknown_tool_problem(rule, known_tools)
    if problem:
        raise ConfigError(f"{problem}\nNo rule was added. This one works: {EXAMPLE}")
    return rule


def add_rule(hub: HookHub, name: str, entry: RuleEntry) -> str:
    """Add the rule to this hook, and return a summary. A failure leaves every file as it was."""
    check_name(name)
    project = hub.project
    lock_entry = locked_hooks(project).get(name)
    if lock_entry and not lock_entry.in_project:
        raise SuperagentError(
            f'Hook "{name}" comes from another repository, so `ih sync` would undo the change. '
            "Name another with --hook."
        )
    with locked(project.state_folder / "rules.lock"), ExitStack() as undo:
        hub.refresh()
        undo.callback(hub.activation_restorer([name]))
        if os.path.lexists(project.hooks_folder / name):
            summary = _extend(hub, name, entry, undo)
        else:
            summary = _create(hub, name, entry, undo)
        undo.pop_all()
    return summary


def _create(hub: HookHub, name: str, entry: RuleEntry, undo: ExitStack) -> str:
    project = hub.project
    folder = project.hooks_folder / name
    if not project.hooks_folder.exists():
        project.hooks_folder.mkdir()
        undo.callback(project.hooks_folder.rmdir)
    # A run that is killed leaves only this hidden folder, which is no hook.
    draft = project.hooks_folder / f".init-{name}"
    shutil.rmtree(draft, ignore_errors=True)
    undo.callback(shutil.rmtree, draft, ignore_errors=True)
    _write_hook(project, name, entry, draft)
    draft.rename(folder)
    undo.callback(shutil.rmtree, folder, ignore_errors=True)

    activate(hub, [name])
    warn_of_export_gaps(hub, [name])
    return f"Created {project.display(folder / MANIFEST)} with the rule: {entry}\nIt is active."


def _write_hook(project: Project, name: str, entry: RuleEntry, folder: Path) -> None:
    folder.mkdir()
    manifest = folder / MANIFEST
    write_json(manifest, {"description": _DESCRIPTION})
    write_atomically(manifest, with_item_appended(manifest, KEY, entry.as_json()))
    write_atomically(folder / "README.md", _README.format(name=name).encode())
    write_atomically(folder / "CHANGELOG.md", _CHANGELOG.encode())
    # In a project's repository it is plain files, which can be committed at once.
    if git_root(project.root) is None and project.env.which("git"):
        create_repository(folder, project.env)


def _extend(hub: HookHub, name: str, entry: RuleEntry, undo: ExitStack) -> str:
    manifest = hub.project.hooks_folder / name / MANIFEST
    shown = hub.project.display(manifest)
    try:
        hook = hub.load(name)
    except ConfigError as error:
        raise ConfigError(f"No rule was added. {error}") from None
    obstacle = _why_not_to_activate(hub, hook)

    same_pattern = [old for old in _entries(hook) if old.rule == entry.rule]
    for old in same_pattern:
        if old.decision != entry.decision or entry.reason not in ("", old.reason):
            raise SuperagentError(f"{shown} has a rule for this pattern already ({old}). Change it there.")
    if same_pattern:
        summary = f"{shown} has this rule already: {entry}"
    else:
        content = with_item_appended(manifest, KEY, entry.as_json())
        original = manifest.read_bytes()
        write_atomically(manifest, content)
        undo.callback(write_atomically, manifest, original)
        hub.load(name)  # The rule may be one more than the limit.
        summary = f"Added to {shown}: {entry}"

    if obstacle:
        advice = f"Review it, and then run: superagent ih activate {name}"
        hub.console.show(Note(f"The rule is not in force yet. {obstacle} {advice}", "warning"))
        return summary
    activate(hub, [name])
    warn_of_export_gaps(hub, [name])
    if name in hub.observing:
        return f"{summary}\nThe hook only observes. To enforce it: superagent ih activate {name}"
    return f"{summary}\nIt is active."


def _why_not_to_activate(hub: HookHub, hook: Hook) -> str:
    """Adding a rule is no consent to whatever else is in the hook, which may have come with a clone."""
    state = hub.states.get(hook.name)
    if state and state.held:
        return f'Hook "{hook.name}" has another change that is not accepted yet.'
    if hook.name in hub.activated or _only_restricts(hook):
        return ""
    return f'Hook "{hook.name}" is inactive, and does more than deny or ask: it {describe_what_runs(hook)}.'


def _only_restricts(hook: Hook) -> bool:
    if hook.skills or not all(isinstance(action, RuleGate) for action in hook.actions):
        return False
    return all(entry.decision != "allow" for entry in _entries(hook))


def _entries(hook: Hook) -> tuple[RuleEntry, ...]:
    for gate in rule_gates(hook):
        return gate.entries
    return ()
