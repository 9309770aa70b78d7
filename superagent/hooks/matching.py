"""The `matches` predicates. They are judged in the host, so a miss starts no process."""

import os
import re
import time
from collections.abc import Callable

from superagent.core import patterns
from superagent.core.project import git_root
from superagent.core.text import compact_json, strings_in
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.system.git import Git, GitError

PATTERN_SECONDS = 0.25
MAX_PROMPT_PATTERN = 200
MAX_PROMPT_GROUP_DEPTH = 3

Search = Callable[[str], bool | None]

_TOOL_EVENTS = (Event.PRE_TOOL, Event.POST_TOOL)
_COMMAND_EVENTS = (Event.PRE_COMMAND, Event.POST_COMMAND)


def read_matches(entry: Fields, event: Event) -> tuple[Predicate, ...]:
    matches = entry.child("matches")
    matches.warn_of_unknown(PREDICATES)
    predicates = []
    for key, (read, events) in PREDICATES.items():
        if matches.values.get(key) is None:
            continue
        if event in events:
            predicates.append(read(matches, key))
        else:
            matches.warn(key, f"cannot be decided on {event}. Remove it, or use {' or '.join(events)}.")
            predicates.append(Predicate(f"{key} on {event}", lambda _: None))
    return tuple(predicates)


def compile_pattern(fields: Fields, key: str) -> Search:
    """A search that gives None when it runs out of time."""
    try:
        pattern = patterns.compile_pattern(fields.text(key))
    except ValueError as error:
        raise fields.error(key, f"not a regular expression that can be used ({error}). Fix it.") from None

    def search(subject: str) -> bool | None:
        try:
            return pattern.search(subject, timeout=PATTERN_SECONDS) is not None
        except (TimeoutError, MemoryError):
            return None

    return search


def _label(fields: Fields, key: str) -> str:
    return f"{key}: {', '.join(fields.texts(key))}"


def _name(fields: Fields, key: str) -> Predicate:
    wanted = {name.strip().removeprefix("/") for name in fields.texts(key)}
    return Predicate(_label(fields, key), lambda it: not wanted.isdisjoint(it.names), by_name=True)


def _tool_args_match(fields: Fields, key: str) -> Predicate:
    search = compile_pattern(fields, key)

    def test(it: EventContext) -> bool | None:
        if "texts" not in it.memo:
            it.memo["texts"] = [compact_json(it.fields["args"]), *strings_in(it.fields["args"])]
        deadline = time.monotonic() + PATTERN_SECONDS
        for text in it.memo["texts"]:
            if time.monotonic() > deadline:
                return None
            if (found := search(text)) is not False:
                return found
        return False

    return Predicate(_label(fields, key), test)


def _prompt_contains(fields: Fields, key: str) -> Predicate:
    parts = fields.texts(key)
    return Predicate(_label(fields, key), lambda it: any(part in it.fields["prompt"] for part in parts))


def _prompt_matches(fields: Fields, key: str) -> Predicate:
    text = fields.text(key)
    if len(text) > MAX_PROMPT_PATTERN:
        raise fields.error(key, f"over the limit of {MAX_PROMPT_PATTERN} characters. Shorten it.")
    depth = 0
    for token in re.findall(r"\\.|\[(?:\\.|[^]\\])+\]|[()]", text):
        depth += (token == "(") - (token == ")")
        if depth > MAX_PROMPT_GROUP_DEPTH:
            raise fields.error(
                key, f"over the limit of {MAX_PROMPT_GROUP_DEPTH} levels of groups. Flatten it."
            )
    search = compile_pattern(fields, key)
    return Predicate(_label(fields, key), lambda it: search(it.fields["prompt"]))


def _cwd_includes(fields: Fields, key: str) -> Predicate:
    parts = fields.texts(key)
    return Predicate(_label(fields, key), lambda it: any(part in str(it.project.start) for part in parts))


def _project_has(fields: Fields, key: str) -> Predicate:
    names = fields.texts(key)

    def test(it: EventContext) -> bool:
        root = git_root(it.project.root) or it.project.root
        return any(os.path.exists(root / name) for name in names)

    return Predicate(_label(fields, key), test)


def _git_dirty(fields: Fields, key: str) -> Predicate:
    wanted = fields.flag(key)

    async def test(it: EventContext) -> bool | None:
        if "dirty" not in it.memo:
            try:
                status = await Git(it.project.root, it.project.env, timeout=10).run("status", "--porcelain")
                it.memo["dirty"] = bool(status)
            except GitError:
                it.memo["dirty"] = None
        return None if it.memo["dirty"] is None else it.memo["dirty"] == wanted

    return Predicate(f"{key}: {compact_json(wanted)}", test)


# Cheapest first: the first miss ends the search.
PREDICATES: dict[str, tuple[Callable[[Fields, str], Predicate], tuple[Event, ...]]] = {
    "tool_name": (_name, _TOOL_EVENTS),
    "command_name": (_name, _COMMAND_EVENTS),
    "cwd_includes": (_cwd_includes, tuple(Event)),
    "prompt_contains": (_prompt_contains, (Event.USER_PROMPT,)),
    "prompt_matches": (_prompt_matches, (Event.USER_PROMPT,)),
    "tool_args_match": (_tool_args_match, _TOOL_EVENTS),
    "project_has": (_project_has, tuple(Event)),
    "git_dirty": (_git_dirty, tuple(Event)),
}
