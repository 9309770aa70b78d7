"""What the user is told and asked about a hook's sandbox."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from superagent.core.console import Note, confirm
from superagent.core.errors import ConfigError
from superagent.core.project import HOOKS_FOLDER
from superagent.hooks.confinement.rights import NO_SANDBOX, Rights
from superagent.hooks.definitions import PLAIN_PROMPT, Hook
from superagent.hooks.hub import HookHub
from superagent.hooks.rules.gate import RuleGate

# The first pattern that matches names the key.
_DENIED_ACCESS = {
    r"Read-only file system|EROFS": '"write": ["PATH"]',
    r"Network is unreachable|ENETUNREACH|ECONNREFUSED|Connection refused|EAI_AGAIN|getaddrinfo"
    r"|name resolution|Could not resolve|Could(?:n\'t| not) connect|fetch failed": '"network": true',
    r"No such file|ENOENT|Permission denied|EACCES|not found|Directory nonexistent": '"read": ["PATH"]',
    r"KeyError: '[A-Z_]+'|unbound variable|not set": '"env": ["NAME"]',
}


def runs_code(hook: Hook) -> bool:
    if hook.mcp_servers:
        return True
    return any(not isinstance(action, RuleGate) and str(action) != PLAIN_PROMPT for action in hook.actions)


def describe_rights(hook: Hook) -> str:
    """Say in plain words what the hook may do. It is empty for one that runs no code."""
    from superagent.hooks.confinement.confining import may_rewrite

    if not runs_code(hook):
        return ""
    if hook.sandbox is not None and hook.confined_to is not None:
        return f"sandboxed: {hook.sandbox}"
    if any(may_rewrite(handler) for handler in hook.handlers):
        return f"{NO_SANDBOX}; may rewrite calls"
    return NO_SANDBOX


def prepare_auto_mode(hub: HookHub) -> None:
    """Raise ConfigError unless a sandbox can start, and name the hooks that it does not confine."""
    from superagent.sandbox.probe import sandbox_problem

    problem = sandbox_problem(hub.project)
    if problem:
        raise ConfigError(f"The auto mode needs a sandbox. {problem}")
    names = [name for name, hook in hub.active.items() if hook.confined_to is None and runs_code(hook)]
    if names:
        warning = f"Not sandboxed, and so able to run files that the model writes: {', '.join(names)}."
        hub.console.show(Note(warning, "warning"))


def sandbox_hint(hook: Hook | None, failure: str, stderr: str) -> str:
    """Name the sandbox as the likely cause of a failure, if it may be."""
    if hook is None or hook.confined_to is None or "its sandbox cannot" in failure:
        return ""
    for pattern, key in _DENIED_ACCESS.items():
        if re.search(pattern, f"{failure}\n{stderr}"):
            return (
                f'The sandbox is the likely cause. If the hook needs this, add {key} under "sandbox" in its '
                f"hook.json, and run: superagent ih activate {hook.name}"
            )
    return ""


async def agree_to_unconfined(
    hub: HookHub, hooks: Sequence[Hook], *, imposed: bool, unconfined: bool
) -> list[str]:
    """Return the hooks that may run without their sandbox. Raise ConfigError if one can run in no way."""
    if imposed:
        _require_confinable(hooks)
    sandboxed = [hook for hook in hooks if (imposed or hook.sandbox is not None) and runs_code(hook)]
    if not sandboxed:
        return []
    from superagent.sandbox.probe import sandbox_problem

    problem = sandbox_problem(hub.project)
    if not problem:
        return []
    if imposed:
        raise ConfigError(f"Nothing was activated, as no sandbox can start. {problem}")
    names = [hook.name for hook in sandboxed]
    undecided = [hook.name for hook in sandboxed if not _is_agreed(hook) and not _is_bundled(hook)]
    if unconfined or not undecided:
        return names
    hub.console.show(Note(f"No sandbox can start here. {problem}", "warning"))
    listed = " ".join(undecided)
    if await confirm(hub.console, f"Run {listed} unconfined, with all your rights?"):
        return names
    raise ConfigError(
        f"Nothing was activated. To run it with all your rights: superagent ih activate {listed} --unconfined"
    )


def as_installed(hook: Hook, *, imposed: bool, unconfined: Collection[str]) -> Hook:
    """Return the hook with the sandbox that its install gets, which comes before the activation."""
    if hook.name in unconfined:
        return replace(hook, confined_to=None)
    if imposed and hook.confined_to is None:
        return replace(hook, confined_to=Rights())
    return hook


def _require_confinable(hooks: Sequence[Hook]) -> None:
    from superagent.hooks.confinement.confining import unconfinable_parts

    for hook in hooks:
        for part in unconfinable_parts(hook):
            raise ConfigError(
                f'Nothing was activated. Hook "{hook.name}" has a part that no sandbox can confine: {part}. '
                "Remove it, or activate the hook without --sandbox."
            )


def _is_agreed(hook: Hook) -> bool:
    return hook.consent is not None and hook.consent.unconfined


def _is_bundled(hook: Hook) -> bool:
    """Any hook can take a bundled one's name, so the files are compared."""
    from filecmp import cmp

    from superagent.authoring.shipped import shipped
    from superagent.hooks.scripts import code_files

    if hook.folder is None:
        return False
    ours = shipped(HOOKS_FOLDER) / hook.folder.name
    for path in (*hook.configs, *code_files(hook.folder)):
        if not path.is_relative_to(hook.folder):
            return False
        original = ours / path.relative_to(hook.folder)
        if not original.is_file() or not cmp(path, original, shallow=False):
            return False
    return True
