"""`/hooks`: lists every handler, and switches one off or on for this run."""

from superagent.authoring.listing import list_hooks_with_status
from superagent.commands.command import Command, CommandContext, Result
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import one_line
from superagent.hooks.definitions import Handler
from superagent.hooks.hub import HookHub

_VERBS = (
    Choice("remove", "remove", "Switch a handler off for this run"),
    Choice("load", "load", "Switch it on again"),
)


async def _hooks(snapshot: CommandContext, text: str) -> Result:
    hub = snapshot.hooks
    match text.split(maxsplit=1):
        case [] | ["list"]:
            return _table(hub)
        case [("remove" | "load") as verb, name]:
            hub.switch(_named(hub, name), on=verb == "load")
            return Output(f'"{name}" is {"on" if verb == "load" else "off"} for this run.')
    raise SuperagentError("Use /hooks, /hooks remove NAME or /hooks load NAME.")


def _named(hub: HookHub, name: str) -> list[Handler]:
    """All of a hook's handlers, or those of one name in one hook."""
    handlers = hub.selector.handlers
    found = [
        each
        for each in handlers
        if name in (each.hook, f"{each.hook}: {each.name}", f"{each.hook}:{each.name}")
    ]
    found = found or [each for each in handlers if each.name == name]
    if not found:
        advice = did_you_mean(name, _names(hub)) or " /hooks lists them, and /ih active activates more."
        raise SuperagentError(f'No active handler is named "{name}".{advice}')
    if len(hooks := sorted({each.hook for each in found})) > 1:
        choices = " or ".join(f"{hook}:{name}" for hook in hooks)
        raise SuperagentError(f'Several hooks have a handler "{name}". Write {choices}.')
    return found


def _table(hub: HookHub) -> Table | Output:
    rows: list[tuple[str, ...]] = []
    for found in list_hooks_with_status(hub):
        if found.problem:
            rows.append((found.name, "", found.state, found.problem))
        for handler in found.hook.handlers if found.hook else ():
            state = _state(hub, found.name, handler)
            rows.append((_label(handler), handler.event, state, _describe(handler)))
        for agent in found.hook.agents if found.hook else ():
            state = "on" if found.name in hub.active else "inactive"
            rows += [
                (_label(each), f"{each.event} in sub-agent {agent.name}", state, _describe(each))
                for each in agent.handlers
            ]
    if not rows:
        return Output("No handlers. /ih init NAME makes a hook that has some.")
    return Table(("HANDLER", "EVENT", "STATE", "RUNS"), rows)


def _state(hub: HookHub, hook: str, handler: Handler) -> str:
    if hook not in hub.active:
        return "inactive"
    return "off" if hub.is_switched_off(handler) else "on"


def _label(handler: Handler) -> str:
    return handler.name if handler.name == handler.hook else f"{handler.hook}: {handler.name}"


def _describe(handler: Handler) -> str:
    when = "; ".join(predicate.label for predicate in handler.matches)
    return one_line(str(handler.action)) + (f"  ({when})" if when else "")


def _names(hub: HookHub) -> list[str]:
    return sorted({name for handler in hub.selector.handlers for name in (handler.hook, handler.name)})


def _complete(snapshot: CommandContext, words: list[str]) -> list[Choice]:
    if len(words) == 1:
        return [Choice(name, name) for name in _names(snapshot.hooks)]
    return [] if words else list(_VERBS)


HOOKS = Command(
    "hooks",
    "List the event handlers, or switch one for this run.",
    _hooks,
    "[remove|load NAME]",
    complete=_complete,
    unblockable=True,
)
