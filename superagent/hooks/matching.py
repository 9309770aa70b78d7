"""The `matches` predicates. They are tested in the host, so a miss starts no process."""

import os
import re
import time
from collections.abc import Callable

from superagent.core import patterns
from superagent.core.project import Project, git_root
from superagent.core.text import compact_json, strings_in
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import COMMAND_EVENTS, TOOL_EVENTS, Event
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.system.git import Git, GitError

PATTERN_SECONDS = 0.25
MAX_PROMPT_PATTERN = 200
MAX_PROMPT_GROUP_DEPTH = 3

Search = Callable[[str], bool | None]

_PATTERN_TOKEN = r"""(?x)
      \\.                   # An escaped character.
    | \[ (?:\\.|[^]\\])+ \] # A character class, in which a parenthesis is no group.
    | [()]
"""


def read_matches(entry: Fields, event: Event) -> tuple[Predicate, ...]:
    """Read the `matches` table of a handler's entry."""
    matches = entry.child("matches")
    matches.warn_of_unknown(PREDICATES)
    predicates = []
    for key, (read, events) in PREDICATES.items():
        if matches.values.get(key) is None:
            continue
        if key == "rule" and not isinstance(matches.values[key], str | list):
            matches.warn(key, 'ignored, as it is not a string. Write it like "bash(npm *)".')
        elif event in events:
            predicates.append(read(matches, key))
        else:
            matches.warn(key, f"cannot be decided on {event}. Remove it, or use {' or '.join(events)}.")
            predicates.append(Predicate(f"{key} on {event}", lambda _: None))
    return tuple(predicates)


def compile_pattern(fields: Fields, key: str) -> Search:
    """Read a regular expression, and return a search that gives None when it runs out of time."""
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

    def test(context: EventContext) -> bool:
        return not wanted.isdisjoint(context.names)

    return Predicate(_label(fields, key), test, by_name=True, names=fields.texts(key))


def _tool_args_match(fields: Fields, key: str) -> Predicate:
    search = compile_pattern(fields, key)

    def test(context: EventContext) -> bool | None:
        if "texts" not in context.memo:
            args = context.fields["args"]
            context.memo["texts"] = [compact_json(args), *strings_in(args)]
        deadline = time.monotonic() + PATTERN_SECONDS
        for text in context.memo["texts"]:
            if time.monotonic() > deadline:
                return None
            found = search(text)
            if found is None or found:
                return found
        return False

    return Predicate(_label(fields, key), test)


def _rule(fields: Fields, key: str) -> Predicate:
    from superagent.hooks.rules.reading import read_rule_predicate

    return read_rule_predicate(fields, key)


def _prompt_contains(fields: Fields, key: str) -> Predicate:
    parts = fields.texts(key)

    def test(context: EventContext) -> bool:
        return any(part in context.fields["prompt"] for part in parts)

    return Predicate(_label(fields, key), test)


def _prompt_matches(fields: Fields, key: str) -> Predicate:
    pattern = fields.text(key)
    if len(pattern) > MAX_PROMPT_PATTERN:
        raise fields.error(key, f"over the limit of {MAX_PROMPT_PATTERN} characters. Shorten it.")
    if _group_depth(pattern) > MAX_PROMPT_GROUP_DEPTH:
        raise fields.error(key, f"over the limit of {MAX_PROMPT_GROUP_DEPTH} levels of groups. Flatten it.")
    search = compile_pattern(fields, key)

    def test(context: EventContext) -> bool | None:
        return search(context.fields["prompt"])

    return Predicate(_label(fields, key), test)


def _group_depth(pattern: str) -> int:
    depth = 0
    deepest = 0
    for token in re.findall(_PATTERN_TOKEN, pattern):
        if token == "(":
            depth += 1
            deepest = max(deepest, depth)
        elif token == ")":
            depth -= 1
    return deepest


def _cwd_includes(fields: Fields, key: str) -> Predicate:
    parts = fields.texts(key)

    def test(context: EventContext) -> bool:
        return any(part in str(context.project.start) for part in parts)

    return Predicate(_label(fields, key), test)


def _project_has(fields: Fields, key: str) -> Predicate:
    names = fields.texts(key)

    def test(context: EventContext) -> bool:
        root = git_root(context.project.root) or context.project.root
        return any(os.path.exists(root / name) for name in names)

    return Predicate(_label(fields, key), test)


def _git_dirty(fields: Fields, key: str) -> Predicate:
    wanted = fields.flag(key)

    async def test(context: EventContext) -> bool | None:
        if "dirty" not in context.memo:
            context.memo["dirty"] = await _is_dirty(context.project)
        dirty: bool | None = context.memo["dirty"]
        if dirty is None:
            return None
        return dirty == wanted

    return Predicate(f"{key}: {compact_json(wanted)}", test)


async def _is_dirty(project: Project) -> bool | None:
    try:
        status = await Git(project.root, project.env, timeout=10).run("status", "--porcelain")
    except GitError:
        return None
    return bool(status)


# Each key's reader, and the events on which it can be decided.
# The cheapest come first, since the first miss ends the search.
PREDICATES: dict[str, tuple[Callable[[Fields, str], Predicate], tuple[Event, ...]]] = {
    "tool_name": (_name, TOOL_EVENTS),
    "command_name": (_name, COMMAND_EVENTS),
    "cwd_includes": (_cwd_includes, tuple(Event)),
    "prompt_contains": (_prompt_contains, (Event.USER_PROMPT,)),
    "prompt_matches": (_prompt_matches, (Event.USER_PROMPT,)),
    "rule": (_rule, TOOL_EVENTS),
    "tool_args_match": (_tool_args_match, TOOL_EVENTS),
    "project_has": (_project_has, tuple(Event)),
    "git_dirty": (_git_dirty, tuple(Event)),
}
