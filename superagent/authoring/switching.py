"""Switches hooks on and off, by name or from a checklist."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from superagent.authoring.configuring import ask_for_missing
from superagent.authoring.listing import HookStatus, describe_what_runs, list_hooks_with_status, locked_hooks
from superagent.authoring.readiness import readiness_warnings
from superagent.authoring.sandboxing import agree_to_unconfined, as_installed, describe_rights
from superagent.core.console import Choice, Note, Output, confirm
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import GLOBAL_PREFIX
from superagent.core.text import one_line
from superagent.export.outdated import export_gaps
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.catalog import global_hook_name

CONSENT = "A ticked hook runs as you, unless it is sandboxed. That covers later changes to it."
MAX_PURPOSE_CHARACTERS = 100


class ActivationOptions(NamedTuple):
    pin: bool = False
    everywhere: bool = False
    yes: bool = False  # Install what is missing without a question.
    sandbox: bool = False
    unconfined: bool = False


DEFAULT_OPTIONS = ActivationOptions()


def activate(
    hub: HookHub,
    names: Collection[str],
    *,
    pin: bool = False,
    everywhere: bool = False,
    sandbox: bool = False,
    unconfined: Collection[str] = (),
) -> str:
    """Activate all of these hooks or none, and return a summary of what they run."""
    hooks = _load_for_activation(hub, names, everywhere=everywhere)
    full_names = [hook.name for hook in hooks]
    for hook in hooks:
        for warning in readiness_warnings(hook, hub.project):
            hub.console.show(Note(warning, "warning"))
    hub.activate(full_names, pin=pin, everywhere=everywhere, sandbox=sandbox, unconfined=unconfined)

    lines = []
    for hook in hooks:
        # An earlier pin stays, even without `pin`.
        verb = "Activated and pinned" if hub.is_pinned(hook.name) else "Activated"
        lines.append(f"{verb} {hook.name}: {describe_what_runs(hook)}")
        rights = describe_rights(hub.active.get(hook.name, hook))
        if rights:
            lines.append(f"  {rights}")
    lines += [f"! {text}" for text in _export_warnings(hub, full_names)]
    return "\n".join(lines)


async def install_and_activate(
    hub: HookHub, names: Collection[str], options: ActivationOptions = DEFAULT_OPTIONS
) -> str:
    """Offer to install what these hooks lack, and then activate them. A failed install activates none."""
    hooks = _load_for_activation(hub, names, everywhere=options.everywhere)
    unconfined = await agree_to_unconfined(hub, hooks, imposed=options.sandbox, unconfined=options.unconfined)
    await ask_for_missing(hub, hooks)
    if options.yes or hub.console.interactive:
        to_install = [as_installed(hook, imposed=options.sandbox, unconfined=unconfined) for hook in hooks]
        await offer_install(hub, to_install, yes=options.yes)
    return activate(
        hub,
        names,
        pin=options.pin,
        everywhere=options.everywhere,
        sandbox=options.sandbox,
        unconfined=unconfined,
    )


def _load_for_activation(hub: HookHub, names: Collection[str], *, everywhere: bool) -> list[Hook]:
    if not everywhere:
        _require_storable_path(hub)
    hub.rescan()
    full_names = [hub.find(name).name for name in names]
    try:
        return [hub.load(name) for name in full_names]
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None


def _require_storable_path(hub: HookHub) -> None:
    try:
        str(hub.project.root).encode()
    except UnicodeEncodeError:
        raise ConfigError(
            f"Nothing was activated. The project's path, {str(hub.project.root)!a}, is not valid UTF-8, "
            "so the settings file cannot hold it. Rename the folder, or pass --activate NAME on each run."
        ) from None


async def offer_install(hub: HookHub, hooks: Sequence[Hook], *, yes: bool) -> None:
    """Install what these hooks lack, if the user agrees."""
    from superagent.authoring.installing import install_pending, pending_installs

    try:
        pending = pending_installs(hooks)
    except ConfigError as error:
        raise ConfigError(f"Nothing was activated. {error}") from None
    if not pending:
        return
    preview = Output("\n\n".join(install.describe() for install in pending))
    if yes:
        hub.console.show(preview)
    elif not await confirm(hub.console, "Install the dependencies first? That can run their code.", preview):
        return
    try:
        await install_pending(hub, pending)
    except SuperagentError as error:
        raise SuperagentError(f"{error}\nNothing was activated.") from None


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
        global_name = GLOBAL_PREFIX + global_hook_name(name, hub.project)
        if global_name in hub.activated:
            name = global_name
        if name not in hub.activated:  # An activated hook may be gone, and `find` would fail.
            name = hub.find(name).name
        full_names.append(name)
    for name in full_names:
        source = hub.sources.get(name)
        if source and source.always_active:
            raise SuperagentError(f"{name} needs no activation, so it cannot be switched off. Move it away.")
    hub.deactivate(full_names, everywhere=everywhere)

    lines = [f"Deactivated {', '.join(full_names)}."]
    entries = locked_hooks(hub.project)
    for name in full_names:
        if name in entries and entries[name].required:
            lines.append(
                f"! This project requires {name}. Until it is active again, every tool call asks first, "
                f"and unattended runs are refused. To switch it on: superagent ih activate {name}"
            )
    return "\n".join(lines)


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
        lines.append(await install_and_activate(hub, added))
    if removed:
        lines.append(deactivate(hub, removed))
    hub.mark_offered(status.name for status in statuses)
    return "\n".join(lines) or "Nothing changed."


def _can_be_switched(status: HookStatus) -> bool:
    if status.source:
        return not status.source.always_active
    return status.active  # A hook that is gone can still be switched off.


async def offer_hooks(hub: HookHub, new_names: Collection[str]) -> None:
    """Show a checklist of these hooks, and do not offer them again."""
    statuses = [status for status in list_hooks_with_status(hub) if status.name in new_names]
    ticked = await _show_checklist(hub, "New hooks.", statuses)
    try:
        hub.mark_offered(new_names)
        if ticked:
            hub.console.show(Note(await install_and_activate(hub, ticked)))
    except SuperagentError as error:
        hub.console.show(Note(str(error), "error"))


async def _show_checklist(hub: HookHub, title: str, statuses: Sequence[HookStatus]) -> list[str] | None:
    choices = []
    for status in statuses:
        label = status.name
        if status.observing:  # It is ticked too, but it guards nothing.
            label += " (only observes)"
        choices.append(Choice(status.name, label, _checklist_detail(status), status.active))
    return await hub.console.choose_many(f"{title} {CONSENT}", choices)


def _checklist_detail(status: HookStatus) -> str:
    """Say what a hook is for, and then what it runs."""
    if status.hook is None:
        return status.problem or status.state
    runs = describe_what_runs(status.hook)
    if status.needs_install:
        runs += "; needs install"
    rights = describe_rights(status.hook)
    if rights:
        runs = f"{rights}; {runs}"
    purpose = one_line(status.hook.description, MAX_PURPOSE_CHARACTERS)
    if not purpose:
        return runs
    return f"{purpose} ({runs})"
