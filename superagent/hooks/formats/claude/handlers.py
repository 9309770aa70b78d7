"""Reads the table that settings files and plugins share: event, then matcher, then handlers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from superagent.core.errors import ConfigError
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Action, Handler, Predicate, Program
from superagent.hooks.events import EventContext
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats import named_events
from superagent.hooks.formats.claude.dialect import ClaudeDialect, JudgeDialect
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.rules import read_condition
from superagent.hooks.formats.claude.settings import is_exported
from superagent.hooks.formats.misplaced import outside_hooks
from superagent.hooks.formats.named_events import NamedEvent
from superagent.hooks.formats.validation import asks_to_block, blocks_on_failure, refuse_unknown, skipping
from superagent.hooks.runners.http import HttpAction
from superagent.hooks.runners.prompt import PromptAction

# By type, else by event. Claude Code gives SessionEnd 1.5 s unless asked, and 60 s at most.
_TIMEOUTS = {"prompt": 30.0, "UserPromptSubmit": 30.0, "SessionEnd": 60.0}
# Outside a skill, Claude Code ignores `once` too.
_COMMON_KEYS = ("type", "timeout", "if", "onFailure", "name", "statusMessage", "once")
_GROUP_KEYS = ("matcher", "hooks", "name", "id")
_SWITCHES = ("enabled", "subagents")
_KEYS = {
    "command": ("command", "args", "async", "shell"),
    "http": ("url", "headers", "allowedEnvVars"),
    "prompt": ("prompt", "model", "continueOnBlock"),
}
_ANTHROPIC_MODEL = re.compile(r"claude-|(?:haiku|sonnet|opus|default)\b")


def read_handlers(
    tables: Iterable[Fields], around: ClaudeEnv, earlier: Iterable[Fields] = ()
) -> tuple[Handler, ...]:
    """A handler that stands twice, here or in an `earlier` settings file, runs once."""
    twins: dict[str, list[Handler]] = {}
    for table in earlier:
        with suppress(ConfigError):  # That file reports its own faults.
            for handler in [each for spelled in table.values for each in _of_event(table, spelled, around)]:
                twins.setdefault(handler.lane, []).append(handler)
    handlers = []
    for table in tables:
        if around.disabled_by and table.values:
            table.warn("", f"off, because {around.disabled_by} sets disableAllHooks.")
            return ()
        for handler in (each for spelled in table.values for each in _of_event(table, spelled, around)):
            same = twins.setdefault(handler.lane, [])
            handlers.append(_yielding_to(same, handler) if same else handler)
            same.append(handler)
    return tuple(handlers)


def hooks_table(document: Fields, *, strict: bool) -> Fields:
    """Claude Code runs no event that stands outside it. Neither does Superagent, but it says so."""
    for key, problem in outside_hooks(document, named_events.is_event_table):
        value = document.values[key]
        with skipping(
            document, vital=named_events.holds_gate(key, value) and (strict or asks_to_block(value))
        ):
            raise document.error(key, problem)
    return document.child("hooks")


def _of_event(table: Fields, spelled: str, around: ClaudeEnv) -> Iterator[Handler]:
    if spelled.startswith(NOTE_PREFIXES):
        return
    is_gate, strict, number = named_events.is_gate(spelled), around.source.strict, 0
    with skipping(table, vital=is_gate and (strict or asks_to_block(table.values[spelled]))):
        groups = [*table.entries(spelled)]
        for group in groups:
            if "hooks" not in group:
                raise group.wrong("hooks", 'a list such as [{"type": "command", "command": "./check.sh"}]')
            for entry in group.entries("hooks"):
                if is_exported(entry.values):
                    continue
                number += 1
                closed = strict or asks_to_block(entry.values)
                with skipping(table, vital=is_gate and closed and not entry.values.get("async")):
                    named = named_events.read_event(spelled, table, spelled)
                    yield _handler(named, group, entry, around, number)


def _handler(named: NamedEvent, group: Fields, entry: Fields, around: ClaudeEnv, number: int) -> Handler:
    kind = entry.text("type", "command")
    if kind not in _KEYS:
        raise entry.error("type", f'Superagent runs no "{kind}" handlers, only {", ".join(_KEYS)}.')
    refuse_unknown(group, (*_GROUP_KEYS, *_SWITCHES))
    refuse_unknown(entry, (*_COMMON_KEYS, *_KEYS[kind], *_SWITCHES))
    for each in (group, entry):
        if not each.flag("enabled", default=True):
            each.warn("enabled", "Claude Code ignores it, so this still runs. To stop it, remove it all.")
    timeout = entry.seconds("timeout", _TIMEOUTS.get(kind) or _TIMEOUTS.get(named.name, DEFAULT_TIMEOUT))
    action = {"command": _program, "http": _post, "prompt": _question}[kind](entry, around, timeout)
    dialect = ClaudeDialect(around.literals, around.data_folder)
    script = action.scripts[0].name if isinstance(action, Program) and action.scripts else ""
    return Handler(
        around.source.name,
        entry.text("name", "") or script or f"{named.name}-{number}",
        named.event,
        action,
        JudgeDialect(ends_turn=not entry.flag("continueOnBlock")) if kind == "prompt" else dialect,
        (*named_events.read_matcher(group, named), *named.narrowed, *read_condition(entry, named)),
        fails_closed=blocks_on_failure(entry) or around.source.strict,
        is_async=entry.flag("async"),
        lane=f"{named.name} {sorted(entry.values.items())}",
        subagents=named.follows_into_subagents(group, entry),
    )


def _yielding_to(twins: Iterable[Handler], handler: Handler) -> Handler:
    """Twins differ in nothing but their matchers."""
    matchers = [[each for each in twin.matches if each.label.startswith("matcher: ")] for twin in twins]

    def test(it: EventContext) -> bool:
        return not any(all(each.test(it) is True for each in own) for own in matchers)

    return replace(handler, matches=(*handler.matches, Predicate("no earlier copy of it runs", test)))


def _program(entry: Fields, around: ClaudeEnv, timeout: float) -> Action:
    line, args = entry.text("command"), entry.texts("args")
    if "${user_config." in " ".join((line, *args)):
        raise entry.error("command", "Superagent has no ${user_config.…} values. Write the value itself.")
    if "args" in entry:
        return around.program(tuple(map(around.expand_paths, (line, *args))), timeout)
    if entry.text("shell", "bash") != "bash":
        raise entry.error("shell", "Superagent runs these commands under bash only.")
    return around.program(line, timeout)


def _post(entry: Fields, around: ClaudeEnv, timeout: float) -> Action:
    url = entry.text("url")
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise entry.wrong("url", "an address that begins with http:// or https://")
    headers, allowed = entry.variables("headers"), entry.texts("allowedEnvVars")
    return HttpAction(url, headers, allowed, around.variables, timeout)


def _question(entry: Fields, around: ClaudeEnv, timeout: float) -> Action:
    model = entry.text("model", "")
    chosen = model if model and not _ANTHROPIC_MODEL.match(model) else None
    return PromptAction(entry.text("prompt"), chosen, timeout)
