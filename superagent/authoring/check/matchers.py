"""Finds the matchers that name a tool or a command which does not exist."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from superagent.authoring.check.rule_tools import unknown_tool_problem
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.payloads import NAME_FIELDS
from superagent.core.tool_table import MCP_PREFIX, TOOLS
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Hook, Predicate
from superagent.hooks.event_table import EVENTS
from superagent.hooks.naming import api_name

KnownNames = dict[str, set[str]]  # The keys are "tool" and "command".

# How alike two names must be. Another agent's file may name tools that only that agent has.
_NATIVE_CUTOFF = 0.6
_FOREIGN_CUTOFF = 0.75
_OURS_ALONE = {"bash_output", "bash_stop"}  # Claude Code's BashOutput is no typo of one.


class MatcherFinding(NamedTuple):
    text: str
    is_mistake: bool  # If not, the matcher may be meant for another agent.


class _Typo(NamedTuple):
    word: str
    suggestion: str


def known_names(session: DryRunSession, hooks: Sequence[Hook]) -> KnownNames:
    """Collect every tool and command name. Those of inactive hooks count, as a guard may be for them."""
    tools = set(session.hub.reserved.tools).union(*session.tools)
    commands = set[str]().union(*session.commands)
    for hook in hooks:
        for tool in hook.tools:
            tools |= {tool.name, api_name(tool.name), api_name(f"{hook.name}__{tool.name}")}
        for command in hook.commands:
            commands |= {command.name, *command.aliases, f"{hook.name}:{command.name}"}
    return {"tool": tools, "command": commands}


def matcher_findings(session: DryRunSession, handler: Handler, known: KnownNames) -> Iterator[MatcherFinding]:
    """Try each of a handler's name matchers on every known name."""
    subject = EVENTS[handler.event].subject
    if not subject:
        return
    names = known[subject]
    for predicate in handler.matches:
        for rule in predicate.rules:
            problem = unknown_tool_problem(rule, names)
            if problem:
                yield MatcherFinding(f"The rule {problem}", is_mistake=True)
        if not predicate.by_name:
            continue
        matched = set()
        for name in names:
            event = session.event_context(handler.event, {NAME_FIELDS[subject]: name})
            if predicate.test(event):
                matched.add(name)

        if handler.dialect is replies:
            typos = list(_native_typos(predicate, names))
        else:
            typos = list(_foreign_typos(predicate, names, matched))

        matcher = f"The {handler.event} matcher ({predicate.label})"
        for typo in typos:
            text = f'{matcher} names "{typo.word}", which matches no {subject}. {_advice(typo, names)}'
            yield MatcherFinding(text, is_mistake=True)
        if not matched and not typos:
            text = f"{matcher} fits no {subject} here, so its handler never runs."
            yield MatcherFinding(text, is_mistake=False)


def _advice(typo: _Typo, names: set[str]) -> str:
    if typo.suggestion:
        return f"Did you mean {typo.suggestion}?"
    return f"Use one of {', '.join(sorted(names))}."


def _native_typos(predicate: Predicate, known: set[str]) -> Iterator[_Typo]:
    for word in _written_names(predicate):
        if word in known or re.fullmatch(rf"{MCP_PREFIX}[\w-]+", word):  # Only its server knows that.
            continue
        if re.search(r"[|*,]", word):
            yield _Typo(word, "a list of whole names (a pattern is not read here)")
        else:
            yield _Typo(word, _closest(word, known, _NATIVE_CUTOFF))


def _foreign_typos(predicate: Predicate, known: set[str], matched: set[str]) -> Iterator[_Typo]:
    """Yield only the words that are close to a name which the matcher misses."""
    for word in _written_names(predicate):
        claude_name = _misspelled_claude_name(word, known - matched)
        if claude_name:
            yield _Typo(word, claude_name)
        elif word not in known:
            closest = _closest(word, known - _OURS_ALONE, _FOREIGN_CUTOFF)
            if closest and closest not in matched:
                yield _Typo(word, closest)


def _written_names(predicate: Predicate) -> list[str]:
    return [name.strip().removeprefix("/") for name in predicate.names]


def _misspelled_claude_name(word: str, unmatched_tools: set[str]) -> str:
    """Return Claude Code's name for an unmatched tool, if the word is nearly that name."""
    if not word.isalpha():
        return ""
    spellings = {}
    for name, spec in TOOLS.items():
        if name in unmatched_tools and "claude" in spec.agents:
            claude_name = spec.agents["claude"].names[0]
            spellings[claude_name.lower()] = claude_name
    closest = _closest(word, spellings, _FOREIGN_CUTOFF)
    if not closest or spellings[closest] == word:
        return ""
    return spellings[closest]


def _closest(word: str, names: Collection[str], cutoff: float) -> str:
    matches = get_close_matches(word.lower(), names, n=1, cutoff=cutoff)
    return matches[0] if matches else ""
