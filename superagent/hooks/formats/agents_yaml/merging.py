"""Turns the named entries of the two layers into handlers."""

import os
from collections.abc import Awaitable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import explain
from superagent.core.project import Project
from superagent.documents import as_object, read_yaml
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Handler, Hook, Predicate, Program, Source
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats import named_events
from superagent.hooks.formats.claude.dialect import VARIABLES, ClaudeDialect
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.hooks.formats.misplaced import holds, outside_hooks
from superagent.hooks.formats.validation import asks_to_block, blocks_on_failure, refuse_unknown, skipping
from superagent.hooks.matching import PREDICATES, read_matches

KEYS = ("script", "events", "timeout", "matches", "matcher", "enabled", "override", "onFailure", "subagents")

_INTERPRETERS = {
    ".py": "python3",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".rb": "ruby",
    ".pl": "perl",
}
_DIALECT = ClaudeDialect(reads_context=True)


def read_hook(source: Source, project: Project, layers: Sequence[Path]) -> Hook:
    warnings: list[str] = []
    documents = [
        Fields(as_object(read_yaml(path) or {}, path), path, warnings=warnings)
        for path in reversed(layers)
        if os.path.lexists(path)
    ]
    tables = [document.child("hooks") for document in documents]
    winners = {name: table for table in tables for name in table.values}
    for document in documents:
        _report_misplaced(document, winners, source)
    handlers: list[Handler] = []
    sought: list[Path] = []
    for name, table in winners.items():
        with skipping(table, vital=_is_vital(table.values[name], source)):
            entry = table.child(name)
            if entry.flag("enabled", default=True):
                refuse_unknown(entry, KEYS)
                places = [path.parent / "hooks" / os.path.expanduser(entry.text("script")) for path in layers]
                sought += places
                handlers += _handlers(str(name), entry, source, _program(entry, places, project))
    return Hook(
        source.name,
        handlers=tuple(handlers),
        warnings=tuple(dict.fromkeys(warnings)),
        configs=tuple(path for path in layers if os.path.lexists(path)),
        watched=(*layers, *sought),
    )


def _report_misplaced(document: Fields, names: Collection[str], source: Source) -> None:
    def is_entry(key: str, value: object) -> bool:
        keys = {str(each).lower() for each in value} if isinstance(value, dict) else set()
        return keys >= {"script", "events"} or (key in names and keys == {"enabled"})

    for key, problem in outside_hooks(document, is_entry):
        vital = holds(
            key, document.values[key], lambda key, value: is_entry(key, value) and _is_vital(value, source)
        )
        with skipping(document, vital=vital):
            raise document.error(key, problem)


def _is_vital(entry: object, source: Source) -> bool:
    if not isinstance(entry, dict):
        return source.strict
    events = entry.get("events")
    is_gate = any(
        named_events.is_gate(str(each)) for each in (events if isinstance(events, list) else [events])
    )
    return is_gate and (source.strict or asks_to_block(entry))


def _handlers(name: str, entry: Fields, source: Source, program: Program) -> Iterator[Handler]:
    refuse_unknown(entry.child("matches"), PREDICATES)
    fails_closed = blocks_on_failure(entry) or source.strict
    if not (events := entry.texts("events")):
        raise entry.wrong("events", "a list such as [PreToolUse]")
    for spelled in dict.fromkeys(events):
        with skipping(entry, vital=fails_closed and named_events.is_gate(spelled)):
            named = named_events.read_event(spelled, entry, "events")
            predicates = map(_in_either_terms, read_matches(entry, named.event))
            yield Handler(
                source.name,
                name,
                named.event,
                program,
                _DIALECT,
                (*named.narrowed, *named_events.read_matcher(entry, named), *predicates),
                fails_closed=fails_closed,
                subagents=named.follows_into_subagents(entry),
            )


def _in_either_terms(predicate: Predicate) -> Predicate:
    """A predicate on a tool call may speak of it as Claude Code does."""

    def test(it: EventContext) -> bool | Awaitable[bool | None] | None:
        if (answer := predicate.test(it)) is not False or "toolName" not in it.fields:
            return answer
        args = claude_input(it.names[0], it.fields["args"], it.project.root)
        return predicate.test(
            replace(it, names=(claude_name(it.names[0]),), fields=it.fields | {"args": args})
        )

    return predicate._replace(test=test)


def _program(entry: Fields, places: Sequence[Path], project: Project) -> Program:
    script = next((path for path in places if os.path.isfile(path)), None)
    if script is None:
        raise entry.error(
            "script", f"there is no {' and no '.join(map(str, dict.fromkeys(places)))}. Add it."
        )
    try:
        words = (*_interpreter(script), str(script))
    except OSError as error:
        raise entry.error("script", f"{explain(error)}. Make it readable.") from None
    timeout = entry.seconds("timeout", DEFAULT_TIMEOUT)
    return Program(words, project.root, script.parent, VARIABLES, timeout, scripts=(script,))


def _interpreter(script: Path) -> list[str]:
    with script.open("rb") as file:
        start = file.read(256).removeprefix(b"\xef\xbb\xbf")
    if start.startswith(b"#!") and (words := os.fsdecode(start[2:].partition(b"\n")[0]).split()):
        # Only an interpreter that is named directly can be started ahead of time.
        return words[1:] if words[0] == "/usr/bin/env" and len(words) == 2 else words
    return [] if b"\0" in start else [_INTERPRETERS.get(script.suffix, "bash")]
