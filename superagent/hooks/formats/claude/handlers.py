"""Reads the table that settings files and plugins share: event, then matcher, then handlers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Action, Handler, Predicate, Program
from superagent.hooks.events import EventContext
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats.claude.actions import HANDLER_TYPES
from superagent.hooks.formats.claude.dialect import ClaudeDialect, JudgeDialect
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.rules import read_condition
from superagent.hooks.formats.claude.settings_files import is_exported
from superagent.hooks.formats.matchers import read_matcher
from superagent.hooks.formats.misplaced import misplaced_keys
from superagent.hooks.formats.named_events import (
    NamedEvent,
    contains_gate,
    is_event_table,
    is_gate,
    read_named_event,
)
from superagent.hooks.formats.validation import (
    asks_to_block,
    blocks_on_failure,
    refuse_unknown,
    skip_on_error,
)

# Claude Code gives SessionEnd 1.5 s unless asked, and 60 s at most.
_EVENT_TIMEOUTS = {"UserPromptSubmit": 30.0, "SessionEnd": 60.0}
# Outside a skill, Claude Code ignores `once` too.
_ENTRY_KEYS = ("type", "timeout", "if", "onFailure", "name", "statusMessage", "once")
_GROUP_KEYS = ("matcher", "hooks", "name", "id")
_SWITCH_KEYS = ("enabled", "subagents")

_Matcher = tuple[Predicate, ...]  # Empty when it takes everything.


class _ParsedHandler(NamedTuple):
    handler: Handler
    matcher: _Matcher  # Its group's, which is also among the handler's predicates.


def read_handlers(
    tables: Iterable[Fields], claude_env: ClaudeEnv, earlier_tables: Iterable[Fields] = ()
) -> tuple[Handler, ...]:
    """Read the tables. A handler that appears twice, here or in an earlier settings file, runs once."""
    # Copies of a handler have the same lane, and differ in nothing but their matchers.
    matchers_by_lane: dict[str, list[_Matcher]] = defaultdict(list)
    for table in earlier_tables:
        with suppress(ConfigError):  # That file reports its own errors.
            for handler, matcher in _read_table(table, claude_env):
                matchers_by_lane[handler.lane].append(matcher)

    handlers = []
    for table in tables:
        if claude_env.disabled_by and table.values:
            table.warn("", f"off, because {claude_env.disabled_by} sets disableAllHooks.")
            return ()
        for handler, matcher in _read_table(table, claude_env):
            earlier_matchers = matchers_by_lane[handler.lane]
            handlers.append(_unless_a_copy_runs(handler, tuple(earlier_matchers)))
            earlier_matchers.append(matcher)
    return tuple(handlers)


def hooks_table(document: Fields, *, strict: bool) -> Fields:
    """Return the document's `hooks`, and report events outside it, which Claude Code does not run either."""
    for key, problem in misplaced_keys(document, is_event_table):
        value = document.values[key]
        required = contains_gate(key, value) and (strict or asks_to_block(value))
        with skip_on_error(document, required=required):
            raise document.error(key, problem)
    return document.child("hooks")


def _read_table(table: Fields, claude_env: ClaudeEnv) -> list[_ParsedHandler]:
    parsed = []
    for key in table.values:
        if not key.startswith(NOTE_PREFIXES):
            parsed += _read_event_handlers(table, key, claude_env)
    return parsed


def _read_event_handlers(table: Fields, key: str, claude_env: ClaudeEnv) -> list[_ParsedHandler]:
    event_is_gate = is_gate(key)

    def fails_closed(raw_value: object) -> bool:
        return event_is_gate and (claude_env.source.strict or asks_to_block(raw_value))

    parsed = []
    with skip_on_error(table, required=fails_closed(table.values[key])):
        for number, (group, entry) in enumerate(_groups_and_entries(table, key), 1):
            required = fails_closed(entry.values) and not entry.values.get("async")
            with skip_on_error(table, required=required):
                named = read_named_event(key, table, key)
                parsed.append(_read_handler(named, group, entry, claude_env, number))
    return parsed


def _groups_and_entries(table: Fields, key: str) -> Iterator[tuple[Fields, Fields]]:
    """Yield each of the event's entries with its matcher group, except those that Superagent exported."""
    groups = list(table.entries(key))
    for group in groups:
        if "hooks" not in group:
            raise group.wrong("hooks", 'a list such as [{"type": "command", "command": "./check.sh"}]')
        for entry in group.entries("hooks"):
            if not is_exported(entry.values):
                yield group, entry


def _read_handler(
    named: NamedEvent, group: Fields, entry: Fields, claude_env: ClaudeEnv, number: int
) -> _ParsedHandler:
    type_name = entry.text("type", "command")
    handler_type = HANDLER_TYPES.get(type_name)
    if handler_type is None:
        supported = ", ".join(HANDLER_TYPES)
        raise entry.error("type", f'Superagent runs no "{type_name}" handlers, only {supported}.')
    refuse_unknown(group, (*_GROUP_KEYS, *_SWITCH_KEYS))
    refuse_unknown(entry, (*_ENTRY_KEYS, *handler_type.keys, *_SWITCH_KEYS))
    for fields in (group, entry):
        if not fields.flag("enabled", default=True):
            fields.warn("enabled", "Claude Code ignores it, so this still runs. To stop it, remove it all.")

    default_timeout = handler_type.default_timeout or _EVENT_TIMEOUTS.get(named.name, DEFAULT_TIMEOUT)
    action = handler_type.read_action(entry, claude_env, entry.seconds("timeout", default_timeout))
    name = entry.text("name", "") or _script_name(action) or f"{named.name}-{number}"
    dialect: ClaudeDialect
    if type_name == "prompt":
        dialect = JudgeDialect(ends_turn=not entry.flag("continueOnBlock"))
    else:
        dialect = ClaudeDialect(
            literals=claude_env.literals,
            data_folder=claude_env.data_folder,
            rewakes=entry.flag("asyncRewake"),
        )
    matcher = read_matcher(group, named)

    handler = Handler(
        hook=claude_env.source.name,
        name=name,
        event=named.event,
        action=action,
        dialect=dialect,
        matches=(*matcher, *named.conditions, *read_condition(entry, named)),
        fails_closed=blocks_on_failure(entry) or claude_env.source.strict,
        is_async=entry.flag("async") or entry.flag("asyncRewake"),
        lane=f"{named.name} {sorted(entry.values.items())}",
        subagents=named.follows_into_subagents(group, entry),
        claude_rules=True,
    )
    return _ParsedHandler(handler, matcher)


def _script_name(action: Action) -> str:
    if isinstance(action, Program) and action.scripts:
        return action.scripts[0].name
    return ""


def _unless_a_copy_runs(handler: Handler, earlier_matchers: tuple[_Matcher, ...]) -> Handler:
    """Make the handler skip the events that an earlier copy of it is sure to get."""
    if not earlier_matchers:
        return handler

    def test(context: EventContext) -> bool:
        for matcher in earlier_matchers:
            if all(predicate.test(context) is True for predicate in matcher):
                return False
        return True

    return replace(handler, matches=(*handler.matches, Predicate("no earlier copy of it runs", test)))
