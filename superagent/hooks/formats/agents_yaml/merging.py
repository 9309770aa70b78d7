"""Turns the named entries of the two layers into handlers."""

import os
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from superagent.core.project import Project
from superagent.documents import as_object, read_yaml
from superagent.hooks.definitions import Handler, Hook, Predicate, Program, Source
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.agents_yaml.scripts import read_program, script_candidates
from superagent.hooks.formats.claude.dialect import ClaudeDialect
from superagent.hooks.formats.claude.payloads import claude_mode
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.hooks.formats.matchers import read_matcher
from superagent.hooks.formats.misplaced import has_pair, misplaced_keys
from superagent.hooks.formats.named_events import is_gate, read_named_event
from superagent.hooks.formats.validation import (
    asks_to_block,
    blocks_on_failure,
    refuse_unknown,
    skip_on_error,
)
from superagent.hooks.matching import PREDICATES, read_matches

KEYS = ("script", "events", "timeout", "matches", "matcher", "enabled", "override", "onFailure", "subagents")

# That format's own tool ignores `agents`. With `cache` it reuses a script's output, and here it runs again.
_IGNORED_KEYS = ("agents", "cache")
_MODE_KEYS = ("permission_mode", "permission_mode_not")
_DIALECT = ClaudeDialect(reads_context=True)


def read_hook(source: Source, project: Project, layers: Sequence[Path]) -> Hook:
    """Read the layers as one hook. An entry in an earlier layer replaces a later one's of the same name."""
    existing = [path for path in layers if os.path.lexists(path)]
    warnings: list[str] = []
    documents = []
    for path in reversed(existing):
        values = as_object(read_yaml(path) or {}, path)
        documents.append(Fields(values, path, warnings=warnings))

    table_by_name: dict[str, Fields] = {}
    for document in documents:
        table = document.child("hooks")
        for name in table.values:
            table_by_name[name] = table
    for document in documents:
        _report_misplaced(document, table_by_name, source)

    handlers: list[Handler] = []
    watched = list(layers)
    for name, table in table_by_name.items():
        with skip_on_error(table, required=_is_required(table.values[name], source)):
            entry = table.child(name)
            if not entry.flag("enabled", default=True):
                continue
            refuse_unknown(entry, (*KEYS, *_IGNORED_KEYS))
            candidates = script_candidates(entry, layers, project)
            watched += candidates
            program = read_program(entry, candidates, project)
            handlers += _read_handlers(str(name), entry, source, program)

    return Hook(
        source.name,
        handlers=tuple(handlers),
        warnings=tuple(dict.fromkeys(warnings)),
        configs=tuple(existing),
        watched=tuple(watched),
    )


def _report_misplaced(document: Fields, entry_names: Collection[str], source: Source) -> None:
    def is_entry(key: str, value: object) -> bool:
        if not isinstance(value, dict):
            return False
        options = {str(option).lower() for option in value}
        is_switch = key in entry_names and options == {"enabled"}
        return is_switch or options >= {"script", "events"}

    def is_required_entry(key: str, value: object) -> bool:
        return is_entry(key, value) and _is_required(value, source)

    for key, problem in misplaced_keys(document, is_entry):
        with skip_on_error(document, required=has_pair(key, document.values[key], is_required_entry)):
            raise document.error(key, problem)


def _is_required(raw_entry: object, source: Source) -> bool:
    """Return whether the entry may be a gate that fails closed, so that the hook cannot load without it."""
    if not isinstance(raw_entry, dict):
        return source.strict
    events = raw_entry.get("events")
    if not isinstance(events, list):
        events = [events]
    if not any(is_gate(str(event)) for event in events):
        return False
    return source.strict or asks_to_block(raw_entry)


def _read_handlers(name: str, entry: Fields, source: Source, program: Program) -> list[Handler]:
    """Return one handler for each of the entry's events."""
    matches = entry.child("matches")
    refuse_unknown(matches, (*PREDICATES, *_MODE_KEYS))
    mode_predicates = [_in_modes(matches, key) for key in _MODE_KEYS if key in matches]
    for key in _MODE_KEYS:
        matches.values.pop(key, None)
    fails_closed = blocks_on_failure(entry) or source.strict
    events = entry.texts("events")
    if not events:
        raise entry.wrong("events", "a list such as [PreToolUse]")

    handlers = []
    for spelling in dict.fromkeys(events):
        with skip_on_error(entry, required=fails_closed and is_gate(spelling)):
            named = read_named_event(spelling, entry, "events")
            predicates = [_also_in_claude_terms(predicate) for predicate in read_matches(entry, named.event)]
            handler = Handler(
                hook=source.name,
                name=name,
                event=named.event,
                action=program,
                dialect=_DIALECT,
                matches=(*named.conditions, *read_matcher(entry, named), *mode_predicates, *predicates),
                fails_closed=fails_closed,
                subagents=named.follows_into_subagents(entry),
            )
            handlers.append(handler)
    return handlers


def _in_modes(matches: Fields, key: str) -> Predicate:
    modes = matches.texts(key)
    wanted = key == "permission_mode"

    def test(context: EventContext) -> bool:
        mode = context.host.permission_mode
        return (mode in modes or claude_mode(mode) in modes) == wanted

    return Predicate(f"{key}: {', '.join(modes)}", test)


def _also_in_claude_terms(predicate: Predicate) -> Predicate:
    """Let a predicate on a tool call match Claude Code's name and arguments as well as ours."""

    def test(context: EventContext) -> bool | Awaitable[bool | None] | None:
        result = predicate.test(context)
        if result is not False or "toolName" not in context.fields:
            return result
        tool = context.names[0]
        args = claude_input(tool, context.fields["args"], context.project.root, env=context.project.env)
        translated = replace(context, names=(claude_name(tool),), fields=context.fields | {"args": args})
        return predicate.test(translated)

    return predicate._replace(test=test)
