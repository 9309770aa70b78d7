"""Switches hooks on and off, by name or from a checklist."""

import shlex
from collections.abc import Collection, Sequence

from superagent.authoring.listing import HookStatus, list_hooks_with_status, would_run
from superagent.core.console import Choice, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.export.outdated import export_gaps
from superagent.hooks.hub import HookHub

CONSENT = "A ticked hook runs its code as you, and that covers later changes to it."


def activate(hub: HookHub, names: Collection[str], *, pin: bool = False, everywhere: bool = False) -> str:
    hub.rescan()
    found = [hub.find(name).name for name in names]
    try:
        hooks = [hub.load(name) for name in found]
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None
    hub.activate(found, pin=pin, everywhere=everywhere)
    lines = [f"{_verb(hub, hook.name)} {hook.name}: {would_run(hook)}" for hook in hooks]
    return "\n".join([*lines, *(f"! {gap.text}" for gap in export_gaps(hub) if gap.hook in found)])


def warn_of_export_gaps(hub: HookHub, names: Collection[str]) -> None:
    for gap in export_gaps(hub):
        if gap.hook in names:
            hub.console.show(Note(gap.text, "warning"))


def _verb(hub: HookHub, name: str) -> str:
    """A pin outlasts the change that is accepted."""
    return "Activated and pinned" if hub.is_pinned(name) else "Activated"


def deactivate(hub: HookHub, names: Collection[str], *, everywhere: bool = False) -> str:
    found = [name if name in hub.activated else hub.find(name).name for name in names]
    for name in found:
        if (source := hub.sources.get(name)) and source.always_active:
            raise SuperagentError(f"{name} needs no activation, so it cannot be switched off. Move it away.")
    hub.deactivate(found, everywhere=everywhere)
    return f"Deactivated {', '.join(found)}."


async def choose_active(hub: HookHub) -> str:
    if not hub.console.interactive:
        raise SuperagentError(
            "The checklist needs a terminal. Use `superagent ih activate NAME` or `deactivate NAME`."
        )
    found = [
        each
        for each in list_hooks_with_status(hub)
        if (not each.source.always_active if each.source else each.active)
    ]
    if not found:
        return "This project has no hooks. `/ih init NAME` makes one."
    if (ticked := await _checklist(hub, "Active hooks.", found)) is None:
        return "Nothing changed."
    active = {each.name for each in found if each.active}
    lines = []
    if added := sorted({*ticked} - active):
        lines.append(activate(hub, added))
    if removed := sorted(active - {*ticked}):
        lines.append(deactivate(hub, removed))
    hub.mark_offered(each.name for each in found)
    return "\n".join(lines) or "Nothing changed."


async def offer_new(hub: HookHub) -> bool:
    """Ask once about each hook that this machine has not met. True when it asked."""
    new = {name for name in _inactive(hub) if not hub.was_offered(name)}
    if not new or not hub.console.interactive:
        return False
    ticked = await _checklist(
        hub, "New hooks.", [each for each in list_hooks_with_status(hub) if each.name in new]
    )
    try:
        hub.mark_offered(new)
        if ticked:
            hub.console.show(Note(activate(hub, ticked)))
    except SuperagentError as error:
        hub.console.show(Note(str(error), "error"))
    return True


def name_inactive(hub: HookHub) -> None:
    if names := _inactive(hub):
        command = f"superagent ih activate {shlex.join(names)}"
        hub.console.show(Note(f"Inactive hooks: {', '.join(names)}. To switch them on: {command}"))


def _inactive(hub: HookHub) -> list[str]:
    return [name for name in hub.sources if name not in hub.states and not hub.flags.no_hooks]


async def _checklist(hub: HookHub, title: str, found: Sequence[HookStatus]) -> list[str] | None:
    choices = [
        Choice(
            each.name,
            each.name,
            would_run(each.hook) if each.hook else each.problem or each.state,
            each.active,
        )
        for each in found
    ]
    return await hub.console.choose_many(f"{title} {CONSENT}", choices)
