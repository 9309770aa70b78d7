"""Rules for tools with subcommands: their verbs, and the patterns in `tool_patterns.py`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import tool_patterns
import tool_table as table
from call import Call
from scope import UNKNOWN
from verb_rules import Operand, destructive_words, operands_of
from verdict import Verdict, ask

# A subcommand starts among the first operands. Trying wildcards on all of them would be slow.
MAX_OPERANDS = 32


def canonical(call: Call) -> Call:
    """Return the call under the name that the tables use for its program."""
    name = re.sub(r"@.*|\.(sh|exe|cmd|bat|py|js|jar)$", "", call.program)
    renamed = Call([*table.ALIASES.get(name, name).split(), *call.args])
    renamed.is_local_script = call.is_local_script
    return renamed


def judge(call: Call) -> Iterator[Verdict]:
    operands = operands_of(call)[:MAX_OPERANDS]
    if _matching_words(tool_patterns.HARMLESS, call, operands) is not None:
        return
    for effect, patterns in tool_patterns.RISKY.items():
        words = _matching_words(patterns, call, operands)
        if words is not None:
            yield ask(f"`{' '.join([call.program, *words])}` {effect}.")
            return
    words = destructive_words(call, operands)
    if words:
        yield ask(f"`{' '.join(words)}` removes or ends something that may not come back.")
    elif call.program == "kill" and {"1", "-1"} & set(call.args[1:] or call.operands()):
        yield ask("This `kill` ends the system's first process, or every process of this user.")
    elif call.program == "docker" and _ends_listed_containers(call):
        yield ask("This stops or removes everything that another command lists.")


def _ends_listed_containers(call: Call) -> bool:
    operands = call.operands()
    if operands[:1] in (["container"], ["image"]):
        operands = operands[1:]
    return operands[:1] in (["rm"], ["rmi"], ["stop"]) and UNKNOWN in operands


def _entries(by_programs: dict[str, str], program: str) -> list[str]:
    return [entry for programs, entry in by_programs.items() if program in programs.split()]


def _matching_words(by_programs: dict[str, str], call: Call, operands: list[Operand]) -> list[str] | None:
    """Return the words and options by which the call fits one of the patterns, if it does."""
    for entry in _entries(by_programs, call.program):
        for pattern in entry.split(";"):
            terms = pattern.split()
            words = _match_operands([term for term in terms if not term.startswith("-")], operands)
            options = [_given_option(term, call) for term in terms if term.startswith("-")]
            if words is not None and all(options):
                return words + options
    return None


def _match_operands(terms: list[str], operands: list[Operand]) -> list[str] | None:
    if not terms:
        return []
    for index, operand in enumerate(operands):
        if any(fnmatchcase(operand.text.lower(), choice) for choice in terms[0].split("|")):
            rest = _match_operands(terms[1:], operands[index + 1 :])
            if rest is not None:
                return [operand.text, *rest]
        if not operand.follows_option:
            break
    return None


def _given_option(term: str, call: Call) -> str:
    """Return the first of the term's alternatives that the call has, or an empty string."""
    for choice in term.split("|"):
        name, _, value = choice.partition("=")
        if value:
            given = any(fnmatchcase(actual, value) for actual in call.values(name))
        elif name.endswith("*"):
            given = any(arg.startswith(name[:-1]) for arg in call.args)
        else:
            given = call.has(name) and f"{name}=false" not in call.args
        if given:
            return choice
    return ""
