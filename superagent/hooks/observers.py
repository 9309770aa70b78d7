"""What is left of a hook while it only observes."""

from dataclasses import replace

from superagent.hooks.definitions import Handler, Hook


def without_offers(hook: Hook) -> Hook:
    """Return the hook with nothing that the model or the user could call."""
    return replace(hook, tools=(), commands=(), skills=(), agents=())


def observing_handlers(hook: Hook) -> list[Handler]:
    """Return its handlers, and a gate for its deny rules, so that those are journalled too."""
    handlers = list(hook.handlers)
    if hook.deny_rules:
        from superagent.hooks.rules.gate import RuleEntry, RuleGate

        gate = RuleGate([RuleEntry("deny", rule) for rule in hook.deny_rules])
        handlers.append(gate.as_handler(hook.name))
    return handlers
