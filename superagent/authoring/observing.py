"""`ih activate`, which chooses between observing a hook and enforcing it."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack

from superagent.authoring.listing import locked_hooks
from superagent.authoring.switching import ActivationOptions, install_and_activate
from superagent.core.environment import AGENT_SHELL_VARIABLE
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import is_global_hook
from superagent.core.text import join_lines
from superagent.export.record import read_exports, required_names
from superagent.hooks import activation
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import DEPTH_VARIABLE
from superagent.settings import Settings

# What each agent sets for the commands that its model runs.
_SHELL_VARIABLES = {
    "claude": ("CLAUDECODE",),
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    "gemini": ("GEMINI_CLI",),
}


async def enforce(hub: HookHub, names: Collection[str], options: ActivationOptions) -> str:
    """Activate these hooks, end their observing, and return a summary."""
    summary = await install_and_activate(hub, names, options)
    observers = sorted(hub.observing & {hub.find(name).name for name in names})
    if not observers:
        return summary
    hub.activate(observers, everywhere=options.everywhere, observe=False)
    return join_lines(summary, f"Now enforced: {', '.join(observers)}.")


async def observe(hub: HookHub, names: Collection[str], options: ActivationOptions) -> str:
    """Have all of these hooks observe or none, and return a summary."""
    hub.rescan()
    full_names = [hub.find(name).name for name in names]
    try:
        hooks = [hub.load(name) for name in full_names]
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None
    _require_may_observe(hub, hooks, everywhere=options.everywhere)

    lines = []
    with ExitStack() as undo:
        undo.callback(hub.activation_restorer(full_names))
        # This comes first, so that no hook is enforced even for a moment.
        hub.activate(
            full_names, pin=options.pin, everywhere=options.everywhere, observe=True, sandbox=options.sandbox
        )
        running = [name for name in full_names if name not in required_names(hub.project)]
        if running:
            lines.append(await install_and_activate(hub, running, options._replace(pin=False)))
        undo.pop_all()
    for hook in hooks:
        lines += _notes(hub, hook)
    return join_lines(*lines)


def _require_may_observe(hub: HookHub, hooks: Sequence[Hook], *, everywhere: bool) -> None:
    """Raise SuperagentError unless all of these hooks may be set to observe."""
    enforced_everywhere = activation.global_names(Settings.of(hub.project))
    for hook in hooks:
        if hook.name in enforced_everywhere and not everywhere and not is_global_hook(hook.name):
            raise SuperagentError(
                f"Nothing was changed. {hook.name} is enforced in every project. "
                "To have it observe in all of them, add --global."
            )
        is_enforced = hub.would_run(hook.name) and hook.name not in hub.observing
        variable = _agent_variable(hub, hook.name)
        if is_enforced and variable:
            raise SuperagentError(
                f'Nothing was changed. Hook "{hook.name}" is enforced, and this command comes from an agent '
                f"or a hook ({variable} is set). Only the user can have it observe, in their own terminal."
            )


def _agent_variable(hub: HookHub, name: str) -> str:
    """Return the variable which shows that an agent that this hook binds has started us, or ""."""
    variables = [AGENT_SHELL_VARIABLE, DEPTH_VARIABLE]
    for agent, export in read_exports(hub.project).items():
        if export.includes(name):
            variables += _SHELL_VARIABLES.get(agent, ())
    for variable in variables:
        if hub.project.env.get(variable):
            return variable
    return ""


def _notes(hub: HookHub, hook: Hook) -> list[str]:
    """Return the lines that follow the summary of a hook that observes."""
    name = hook.name
    entry = locked_hooks(hub.project).get(name)
    if entry and entry.required:
        return [
            f"! This project requires {name}, and a hook that only observes counts as inactive: every tool "
            f"call asks first, and unattended runs are refused. To enforce it: superagent ih activate {name}"
        ]
    lines = [
        f"{name} is observing only: it blocks and changes nothing.",
        f"  To see what it would do: superagent ih log {name}",
        f"  To enforce it: superagent ih activate {name}",
    ]
    if hook.tools or hook.commands or hook.skills or hook.agents:
        lines.append("  Until then its tools, commands, skills and sub-agents are off.")
    if hook.skills and any(export.links for export in read_exports(hub.project).values()):
        lines.append("! Other agents keep the skills that were exported until you export again.")
    return lines
