"""Switches hooks on and off, by name or from a checklist."""

import shlex
from collections.abc import Collection, Sequence

from superagent.authoring.listing import HookStatus, describe_what_runs, list_hooks_with_status
from superagent.core.console import Choice, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.export.outdated import export_gaps
from superagent.hooks.hub import HookHub

CONSENT = "A ticked hook runs its code as you, and that covers later changes to it."


def activate(hub: HookHub, names: Collection[str], *, pin: bool = False, everywhere: bool = False) -> str:
    """Activate all of these hooks or none, and return a summary of what they run."""
    hub.rescan()
    full_names = [hub.find(name).name for name in names]
    try:
        hooks = [hub.load(name) for name in full_names]
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None
    hub.activate(full_names, pin=pin, everywhere=everywhere)

    lines = []
    for hook in hooks:
        # An earlier pin stays, even without `pin`.
        verb = "Activated and pinned" if hub.is_pinned(hook.name) else "Activated"
        lines.append(f"{verb} {hook.name}: {describe_what_runs(hook)}")
    lines += [f"! {text}" for text in _export_warnings(hub, full_names)]
    return "\n".join(lines)


def warn_of_export_gaps(hub: HookHub, names: Collection[str]) -> None:
    """Warn where the exports of these hooks to other agents are out of date."""
    for text in _export_warnings(hub, names):
        hub.console.show(Note(text, "warning"))


def _export_warnings(hub: HookHub, names: Collection[str]) -> list[str]:
    return [gap.text for gap in export_gaps(hub) if gap.hook in names]


def deactivate(hub: HookHub, names: Collection[str], *, everywhere: bool = False) -> str:
    """Deactivate these hooks, and return a summary."""
    full_names = []
    for name in names:
        if name not in hub.activated:  # An activated hook may be gone, and `find` would fail.
            name = hub.find(name).name
        full_names.append(name)
    for name in full_names:
        source = hub.sources.get(name)
        if source and source.always_active:
            raise SuperagentError(f"{name} needs no activation, so it cannot be switched off. Move it away.")
    hub.deactivate(full_names, everywhere=everywhere)
    return f"Deactivated {', '.join(full_names)}."


async def choose_active(hub: HookHub) -> str:
    """Let the user tick the active hooks, and return a summary of what changed."""
    if not hub.console.interactive:
        raise SuperagentError(
            "The checklist needs a terminal. Use `superagent ih activate NAME` or `deactivate NAME`."
        )
    statuses = [status for status in list_hooks_with_status(hub) if _can_be_switched(status)]
    if not statuses:
        return "This project has no hooks. `/ih init NAME` makes one."
    ticked = await _show_checklist(hub, "Active hooks.", statuses)
    if ticked is None:
        return "Nothing changed."

    active = {status.name for status in statuses if status.active}
    added = sorted(set(ticked) - active)
    removed = sorted(active - set(ticked))
    lines = []
    if added:
        lines.append(activate(hub, added))
    if removed:
        lines.append(deactivate(hub, removed))
    hub.mark_offered(status.name for status in statuses)
    return "\n".join(lines) or "Nothing changed."


def _can_be_switched(status: HookStatus) -> bool:
    if status.source:
        return not status.source.always_active
    return status.active  # A hook that is gone can still be switched off.


async def offer_new_hooks(hub: HookHub) -> bool:
    """Ask once about each hook that is new on this machine. Return whether the user was asked."""
    new_names = {name for name in _inactive_names(hub) if not hub.was_offered(name)}
    if not new_names or not hub.console.interactive:
        return False
    statuses = [status for status in list_hooks_with_status(hub) if status.name in new_names]
    ticked = await _show_checklist(hub, "New hooks.", statuses)
    try:
        hub.mark_offered(new_names)
        if ticked:
            hub.console.show(Note(activate(hub, ticked)))
    except SuperagentError as error:
        hub.console.show(Note(str(error), "error"))
    return True


def show_inactive_hooks(hub: HookHub) -> None:
    """Tell the user which hooks are inactive, and how to activate them."""
    names = _inactive_names(hub)
    if names:
        command = f"superagent ih activate {shlex.join(names)}"
        hub.console.show(Note(f"Inactive hooks: {', '.join(names)}. To switch them on: {command}"))


def _inactive_names(hub: HookHub) -> list[str]:
    if hub.flags.no_hooks:
        return []
    return [name for name in hub.sources if name not in hub.states]


async def _show_checklist(hub: HookHub, title: str, statuses: Sequence[HookStatus]) -> list[str] | None:
    choices = []
    for status in statuses:
        description = status.problem or status.state
        if status.hook:
            description = describe_what_runs(status.hook)
        choices.append(Choice(status.name, status.name, description, status.active))
    return await hub.console.choose_many(f"{title} {CONSENT}", choices)
