"""Finds the matchers that name a tool or a command which does not exist."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from superagent.authoring.dry_run import DEFAULT_FIELDS, DryRunSession
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Hook, Predicate
from superagent.hooks.formats.claude.tool_names import CLAUDE_NAMES
from superagent.hooks.naming import api_name


def known_names(bench: DryRunSession, hooks: Sequence[Hook]) -> dict[str, set[str]]:
    """By the payload's field. An inactive hook's tools count, as a guard may be written for them."""
    tools = {*bench.hub.reserved.tools, *(name for names in bench.tools for name in names)}
    commands = {name for names in bench.commands for name in names}
    for hook in hooks:
        for tool in hook.tools:
            tools |= {tool.name, api_name(tool.name), api_name(f"{hook.name}__{tool.name}")}
        for command in hook.commands:
            commands |= {command.name, *command.aliases, f"{hook.name}:{command.name}"}
    return {"toolName": tools, "name": commands}


def matcher_findings(
    bench: DryRunSession, handler: Handler, known: dict[str, set[str]]
) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a mistake: another agent's file may name tools that only that agent has."""
    for key in known.keys() & DEFAULT_FIELDS[handler.event].keys():
        kind = "tool" if key == "toolName" else "command"
        for predicate in (each for each in handler.matches if each.by_name):
            hits = {
                name for name in known[key] if predicate.test(bench.occurrence(handler.event, {key: name}))
            }
            about = f"The {handler.event} matcher ({predicate.label})"
            mistakes = list(_mistakes(predicate, known[key], hits, native=handler.dialect is replies))
            for word, near in mistakes:
                advice = f"Did you mean {near}?" if near else f"Use one of {', '.join(sorted(known[key]))}."
                yield f'{about} names "{word}", which matches no {kind}. {advice}', True
            if not hits and not mistakes:
                yield f"{about} fits no {kind} here, so its handler never runs.", False


def _meant_foreign_name(word: str, missed_tools: set[str]) -> str:
    """The name in Claude Code's spelling that a word just misses, if the matcher leaves that tool out."""
    missed = {theirs.lower(): theirs for ours, theirs in CLAUDE_NAMES.items() if ours in missed_tools}
    near = get_close_matches(word.lower(), missed, 1, 0.75) if word.isalpha() else []
    return missed[near[0]] if near and missed[near[0]] != word else ""


def _mistakes(
    predicate: Predicate, known: set[str], hits: set[str], *, native: bool
) -> Iterator[tuple[str, str]]:
    for spelled in re.split(", " if native else r"[|,]\s*", predicate.label.partition(": ")[2]):
        word = spelled.strip().removeprefix("/")
        if not native and (theirs := _meant_foreign_name(word, known - hits)):
            yield word, theirs
            continue
        if word in known:
            continue
        near = next(iter(get_close_matches(word.lower(), known, 1, 0.6 if native else 0.75)), "")
        if native and re.search(r"[|*,]", word):
            yield word, "a list of whole names (a pattern is not read here)"
        elif native or (near and near not in hits):
            yield word, near
