"""`/hooks`: lists every handler, and switches one off or on for this run."""

from superagent.commands.command import Command, CommandContext, Result
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import one_line
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.hub import HookHub

_VERBS = (
    Choice("remove", "remove", "Switch a handler off for this run"),
    Choice("load", "load", "Switch it on again"),
)


async def _hooks(context: CommandContext, text: str) -> Result:
    hub = context.hooks
    match text.split(maxsplit=1):
        case [] | ["list"]:
            return _table(hub)
        case ["remove", name]:
            hub.switch(_find_handlers(hub, name), on=False)
            return Output(f'"{name}" is off for this run.')
        case ["load", name]:
            hub.switch(_find_handlers(hub, name), on=True)
            return Output(f'"{name}" is on for this run.')
    raise SuperagentError("Use /hooks, /hooks remove NAME or /hooks load NAME.")


def _find_handlers(hub: HookHub, name: str) -> list[Handler]:
    """Return all the handlers of the hook with this name, or else one hook's handlers with this name."""
    handlers = hub.selector.handlers
    found = [handler for handler in handlers if name in _qualified_names(handler)]
    if not found:
        found = [handler for handler in handlers if handler.name == name]
    if not found:
        advice = did_you_mean(name, _names(hub)) or " /hooks lists them, and /ih active activates more."
        raise SuperagentError(f'No active handler is named "{name}".{advice}')
    hooks = sorted({handler.hook for handler in found})
    if len(hooks) > 1:
        choices = " or ".join(f"{hook}:{name}" for hook in hooks)
        raise SuperagentError(f'Several hooks have a handler "{name}". Write {choices}.')
    return found


def _qualified_names(handler: Handler) -> tuple[str, ...]:
    return handler.hook, f"{handler.hook}: {handler.name}", f"{handler.hook}:{handler.name}"


def _table(hub: HookHub) -> Table | Output:
    from superagent.authoring.listing import list_hooks_with_status  # Every start imports this module.

    rows: list[tuple[str, ...]] = []
    for status in list_hooks_with_status(hub):
        if status.problem:
            rows.append((status.name, "", status.state, status.problem))
        if status.hook:
            rows += _handler_rows(hub, status.name, status.hook)
    if not rows:
        return Output("No handlers. /ih init NAME makes a hook that has some.")
    return Table(("HANDLER", "EVENT", "STATE", "RUNS"), rows)


def _handler_rows(hub: HookHub, name: str, hook: Hook) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for handler in (*hook.handlers, *hook.disabled_handlers):
        rows.append((_label(handler), handler.event, _state(hub, name, handler), _describe(handler)))
    agent_state = "inactive"
    if name in hub.active and name not in hub.observing:
        agent_state = "on"
    for agent in hook.agents:
        for handler in agent.handlers:
            event = f"{handler.event} in sub-agent {agent.name}"
            rows.append((_label(handler), event, agent_state, _describe(handler)))
    return rows


def _state(hub: HookHub, hook: str, handler: Handler) -> str:
    if hook not in hub.active:
        return "inactive"
    if hub.is_switched_off(handler):
        return "off"
    if hook in hub.observing:
        return "observing"
    return "on"


def _label(handler: Handler) -> str:
    if handler.name == handler.hook:
        return handler.name
    return f"{handler.hook}: {handler.name}"


def _describe(handler: Handler) -> str:
    action = one_line(str(handler.action))
    conditions = "; ".join(predicate.label for predicate in handler.matches)
    if conditions:
        return f"{action}  ({conditions})"
    return action


def _names(hub: HookHub) -> list[str]:
    names = set()
    for handler in hub.selector.handlers:
        names.add(handler.hook)
        names.add(handler.name)
    return sorted(names)


def _complete(context: CommandContext, words: list[str]) -> list[Choice]:
    if not words:
        return list(_VERBS)
    if len(words) == 1:
        return [Choice(name, name) for name in _names(context.hooks)]
    return []


HOOKS = Command(
    name="hooks",
    description="List the event handlers, or switch one for this run.",
    run=_hooks,
    usage="[remove|load NAME]",
    complete=_complete,
    unblockable=True,
)
