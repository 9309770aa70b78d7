"""`/ih config`: shows and sets a hook's values, and asks for the missing ones at activation."""

from collections.abc import Collection, Sequence

from superagent.core.console import Note, Output, Table
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.secrets import MASK, MIN_SECRET_LENGTH
from superagent.core.text import clean, one_line
from superagent.hooks.config.keys import ConfigKey
from superagent.hooks.config.store import StoredValue, store_values, stored_values
from superagent.hooks.config.values import Value, describe_missing, missing_keys, values_of
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub

MAX_VALUE_BYTES = 64 * 1024  # Linux refuses to start a program with a variable of twice this.


def show_values(hub: HookHub, hook: Hook) -> Output | Table:
    values = values_of(hook.owner, hub.project)
    if not values:
        return Output(f'Hook "{hook.name}" has no config. A hook declares its keys under "config".')
    rows = []
    for value in values:
        rows.append((value.key.name, one_line(_shown(value), 60), value.origin, value.key.description))
    return Table(("KEY", "VALUE", "FROM", "DESCRIPTION"), rows)


async def show_or_ask(hub: HookHub, hook: Hook, name: str) -> Output:
    """Show one value. In a terminal, ask for it instead if it is a secret or is not set."""
    value = _find(hub, hook, name)
    if hub.console.interactive and (value.secret or not value.is_set):
        text = await _ask(hub, hook, value.key)
        if not text:
            return Output("Nothing changed.")
        return set_value(hub, hook, name, text)
    if not value.is_set:
        raise SuperagentError(
            f"{name} is not set, and there is no terminal to ask in. "
            f"Run: superagent ih config {hook.name} {name} VALUE (with - as VALUE, it is read from stdin)"
        )
    return Output(_shown(value))


def set_value(hub: HookHub, hook: Hook, name: str, text: str) -> Output:
    key = _find(hub, hook, name).key
    value = _checked(key, text)
    store_values(hub.project, hook.owner.name, {key.name: value})
    return Output(f"Set {key.name} for {hook.name}.")


def unset_value(hub: HookHub, hook: Hook, name: str) -> Output:
    """Remove a stored value, also one that the hook no longer declares."""
    if name not in stored_values(hub.project, hook.owner.name):
        _find(hub, hook, name)
        return Output(f"{name} is not stored for {hook.name}.")
    store_values(hub.project, hook.owner.name, {name: None})
    return Output(f"Removed {name} of {hook.name}.")


async def ask_for_missing(hub: HookHub, hooks: Sequence[Hook]) -> None:
    """Ask for each value that these hooks lack. Raises ConfigError if a required one stays missing."""
    for hook in hooks:
        # Of a hook that is active already, the user has left the optional values empty before.
        await _ask_for_each(hub, hook, optional_too=hook.name not in hub.activated)
        missing = missing_keys(hook.owner, hub.project)
        if missing:
            raise ConfigError(f"Nothing was activated. {describe_missing(hook.owner, missing, hub.project)}")


async def complete_config(hub: HookHub, names: Collection[str]) -> None:
    """Ask for the values of hooks that were just installed. A missing one does not undo the install."""
    for name in names:
        hook = hub.active.get(name)
        if hook is None:
            continue
        await _ask_for_each(hub, hook, optional_too=True)
        missing = missing_keys(hook.owner, hub.project)
        if missing:
            hub.console.show(Note(describe_missing(hook.owner, missing, hub.project), "warning"))


async def _ask_for_each(hub: HookHub, hook: Hook, *, optional_too: bool) -> None:
    if not hub.console.interactive:
        return
    for value in values_of(hook.owner, hub.project):
        if value.is_set or not (value.key.required or optional_too):
            continue
        text = await _ask(hub, hook, value.key)
        if text:
            set_value(hub, hook, value.key.name, text)
        elif value.key.required:
            return


async def _ask(hub: HookHub, hook: Hook, key: ConfigKey) -> str:
    """Ask until the answer can be stored. Return an empty string if the user gives none."""
    question = f"{key.name} for {hook.name}"
    if key.description:
        question += f" ({one_line(key.description)})"
    if not key.required:
        question += ", optional"
    while True:
        answer = await hub.console.ask(f"{question}:", secret=key.secret)
        if not answer or not answer.strip():
            return ""
        try:
            return _checked(key, answer.strip()).text
        except ConfigError as error:
            hub.console.show(Note(str(error), "warning"))


def _find(hub: HookHub, hook: Hook, name: str) -> Value:
    values = {value.key.name: value for value in values_of(hook.owner, hub.project)}
    if name in values:
        return values[name]
    if not values:
        raise ConfigError(f'Hook "{hook.name}" has no config. A hook declares its keys under "config".')
    name, equals_sign, _ = name.partition("=")  # What follows may be a secret.
    if equals_sign:
        raise ConfigError(
            f"Put a space between the key and the value: superagent ih config {hook.name} KEY VALUE"
        )
    advice = did_you_mean(name, values) or f" Its keys are {', '.join(values)}."
    raise ConfigError(f'Hook "{hook.name}" has no config key "{name}".{advice}')


def _checked(key: ConfigKey, text: str) -> StoredValue:
    if clean(text) != text:
        raise ConfigError(f"The value of {key.name} is not UTF-8 text, so it was not stored.")
    if len(text.encode()) > MAX_VALUE_BYTES:
        raise ConfigError(
            f"The value of {key.name} is over the limit of {MAX_VALUE_BYTES >> 10} KiB. Give a file's path."
        )
    if key.secret and len(text.strip()) < MIN_SECRET_LENGTH:
        raise ConfigError(
            f"{key.name} is a secret, and one of under {MIN_SECRET_LENGTH} characters cannot be masked. "
            "Give the whole value."
        )
    return StoredValue(text, key.secret)


def _shown(value: Value) -> str:
    if value.secret and value.is_set:
        return MASK
    return value.text
