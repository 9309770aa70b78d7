"""Reads the table that settings files and plugins share: event, then matcher, then handlers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from superagent.hooks.events import Occurrence
from superagent.hooks.fields import Fields
from superagent.hooks.formats import named_events
from superagent.hooks.formats.claude.dialect import ClaudeDialect, JudgeDialect
from superagent.hooks.formats.claude.rules import read_condition
from superagent.hooks.formats.claude.settings import is_exported
from superagent.hooks.formats.claude.surroundings import Surroundings
from superagent.hooks.formats.named_events import NamedEvent
from superagent.hooks.records import DEFAULT_TIMEOUT, Action, Handler, Predicate, Program
from superagent.hooks.runners.http import Post
from superagent.hooks.runners.prompt import Question
from superagent.text import compact_json

PROMPT_TIMEOUT = 30.0

# Outside a skill, Claude Code ignores `once` too.
_COMMON_KEYS = ("type", "timeout", "if", "onFailure", "name", "statusMessage", "once")
_KEYS = {
    "command": ("command", "args", "async", "shell"),
    "http": ("url", "headers", "allowedEnvVars"),
    "prompt": ("prompt", "model", "continueOnBlock"),
}
_ANTHROPIC_MODEL = re.compile(r"claude-|(?:haiku|sonnet|opus|default)\b")


def read_handlers(tables: Iterable[Fields], around: Surroundings) -> tuple[Handler, ...]:
    handlers: dict[str, Handler] = {}
    for table in tables:
        if around.disabled_by and table.values:
            table.warn("", f"off, because {around.disabled_by} sets disableAllHooks.")
            return ()
        for spelled in table.values:
            for key, handler in _of_event(table, spelled, around):
                handlers[key] = _either(handlers[key], handler) if key in handlers else handler
    return tuple(replace(each, lane=key) for key, each in handlers.items())


def _of_event(table: Fields, spelled: str, around: Surroundings) -> Iterator[tuple[str, Handler]]:
    if spelled.startswith(named_events.NOTE_PREFIXES):
        return
    is_gate, strict, number = named_events.is_gate(spelled), around.source.strict, 0
    asks_to_block = '"onFailure":"block"' in compact_json(table.values[spelled])
    with named_events.skipping(table, vital=is_gate and (strict or asks_to_block)):
        groups = [*table.entries(spelled)]
        for group in groups:
            if "hooks" not in group:
                raise group.wrong("hooks", 'a list such as [{"type": "command", "command": "./check.sh"}]')
            for entry in group.entries("hooks"):
                if is_exported(entry.values):
                    continue
                number += 1
                closed = strict or entry.values.get("onFailure") == "block"
                with named_events.skipping(table, vital=is_gate and closed and not entry.values.get("async")):
                    named = named_events.read_event(spelled, table, spelled)
                    handler = _handler(named, group, entry, around, number)
                    yield f"{named.name} {sorted(entry.values.items())}", handler


def _handler(named: NamedEvent, group: Fields, entry: Fields, around: Surroundings, number: int) -> Handler:
    kind = entry.text("type", "command")
    if kind not in _KEYS:
        raise entry.error("type", f'Superagent runs no "{kind}" handlers, only {", ".join(_KEYS)}.')
    named_events.refuse_unknown(group, ("matcher", "hooks", "name", "id"))
    named_events.refuse_unknown(entry, (*_COMMON_KEYS, *_KEYS[kind]))
    action = {"command": _program, "http": _post, "prompt": _question}[kind](entry, around)
    dialect = ClaudeDialect(around.literals, around.data_folder)
    script = action.scripts[0].name if isinstance(action, Program) and action.scripts else ""
    return Handler(
        around.source.name,
        entry.text("name", "") or script or f"{named.name}-{number}",
        named.event,
        action,
        JudgeDialect(ends_turn=not entry.flag("continueOnBlock")) if kind == "prompt" else dialect,
        (*named_events.read_matcher(group, named), *named.narrowed, *read_condition(entry, named)),
        fails_closed=entry.choice("onFailure", ("block", "continue", "warn")) == "block"
        or around.source.strict,
        is_async=entry.flag("async"),
        subagents=named.subagents,
    )


def _either(first: Handler, second: Handler) -> Handler:
    """The same handler under two matchers runs once. All its other predicates are the same."""
    matchers = [p for each in (first, second) for p in each.matches if p.label.startswith("matcher: ")]
    rest = tuple(predicate for predicate in first.matches if predicate not in matchers)
    if len(matchers) < 2:
        return replace(first, matches=rest)

    def test(it: Occurrence) -> bool:
        return any(matcher.test(it) is not False for matcher in matchers)

    label = " or ".join(dict.fromkeys(matcher.label for matcher in matchers))
    return replace(first, matches=(Predicate(label, test, matchers[0].by_name), *rest))


def _program(entry: Fields, around: Surroundings) -> Action:
    if entry.text("shell", "bash") != "bash":
        raise entry.error("shell", "Superagent runs these commands under bash only.")
    line, timeout = entry.text("command"), entry.seconds("timeout", DEFAULT_TIMEOUT)
    if "args" in entry:
        return around.program(tuple(map(around.expand_paths, (line, *entry.texts("args")))), timeout)
    return around.program(line, timeout)


def _post(entry: Fields, around: Surroundings) -> Action:
    url = entry.text("url")
    if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        raise entry.wrong("url", "an address that begins with http:// or https://")
    headers, allowed = entry.variables("headers"), entry.texts("allowedEnvVars")
    return Post(url, headers, allowed, around.variables, entry.seconds("timeout", DEFAULT_TIMEOUT))


def _question(entry: Fields, around: Surroundings) -> Action:
    model = entry.text("model", "")
    chosen = model if model and not _ANTHROPIC_MODEL.match(model) else None
    return Question(entry.text("prompt"), chosen, entry.seconds("timeout", PROMPT_TIMEOUT))
