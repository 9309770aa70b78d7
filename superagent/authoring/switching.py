"""Switches hooks on and off, by name or from a checklist."""

import shlex
from collections.abc import Callable, Collection, Sequence

from superagent.authoring.listing import HookStatus, list_hooks_with_status, would_run
from superagent.core.console import Choice, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.export.outdated import export_gaps
from superagent.hooks.hub import HookHub

CONSENT = "A ticked hook runs its code as you, and that covers later changes to it."


def activate(hub: HookHub, names: Collection[str], *, pin: bool = False, everywhere: bool = False) -> str:
    hub.catalog.rescan()
    found = [hub.catalog.find(name).name for name in names]
    try:
        hooks = [hub.catalog.load(name) for name in found]
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None
    hub.catalog.store(add=found, everywhere=everywhere)
    hub.loader.accept(found, pin=pin)
    hub.refresh()
    lines = [f"{_verb(hub, hook.name)} {hook.name}: {would_run(hook)}" for hook in hooks]
    return "\n".join([*lines, *(f"! {gap.text}" for gap in export_gaps(hub) if gap.hook in found)])


def warn_of_export_gaps(hub: HookHub, names: Collection[str]) -> None:
    for gap in export_gaps(hub):
        if gap.hook in names:
            hub.console.show(Note(gap.text, "warning"))


def _verb(hub: HookHub, name: str) -> str:
    """A pin outlasts the change that is accepted."""
    return "Activated and pinned" if (seen := hub.loader.trust.get(name)) and seen.pinned else "Activated"


def deactivate(hub: HookHub, names: Collection[str], *, everywhere: bool = False) -> str:
    found = [name if name in hub.catalog.stored else hub.catalog.find(name).name for name in names]
    for name in found:
        if (source := hub.catalog.sources.get(name)) and source.always_active:
            raise SuperagentError(f"{name} needs no activation, so it cannot be switched off. Move it away.")
    hub.catalog.store(remove=found, everywhere=everywhere)
    hub.loader.forget(found)
    hub.refresh()
    return f"Deactivated {', '.join(found)}."


def activation_restorer(hub: HookHub, names: Collection[str]) -> Callable[[], None]:
    """Gives what switches these hooks back to how they are now."""
    active = hub.catalog.stored & set(names)
    seen = {name: hub.loader.trust.get(name) for name in names}

    def restore() -> None:
        if (now := hub.catalog.stored & set(names)) != active:
            hub.catalog.store(add=active - now, remove=now - active)
        for name in names:
            hub.loader.trust.put(name, seen[name])
        hub.loader.trust.save()

    return restore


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
    hub.loader.trust.save(offered=(each.name for each in found))
    return "\n".join(lines) or "Nothing changed."


async def offer_new(hub: HookHub) -> bool:
    """Ask once about each hook that this machine has not met. True when it asked."""
    new = set(_inactive(hub)) - hub.loader.trust.offered
    if not new or not hub.console.interactive:
        return False
    ticked = await _checklist(
        hub, "New hooks.", [each for each in list_hooks_with_status(hub) if each.name in new]
    )
    try:
        hub.loader.trust.save(offered=new)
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
    return [
        name for name in hub.catalog.sources if name not in hub.loader.loaded and not hub.catalog.disabled
    ]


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
