"""Rules for tools with subcommands: their verbs, and the patterns in `tool_table.py`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import tool_table as table
from call import Call
from scope import UNKNOWN
from verdict import Verdict, ask

# Options that take a value in nearly every tool, so that the next word is no subcommand.
VALUED_OPTIONS = {
    *("-n", "--namespace", "--name", "--context", "--profile", "--project", "--region", "--app"),
    *("-m", "--message", "--title", "--body", "--description", "--comment", "--label", "--selector"),
    *("--filter", "--query", "--search", "--grep", "-k", "--topic", "--group", "--queue", "--tag"),
}


class Operand:
    def __init__(self, text: str, follows_option: bool) -> None:
        self.text = text
        self.follows_option = follows_option  # So it may be that option's value.


def canonical(call: Call) -> Call:
    """Return the call under the name that the tables use for its program."""
    name = re.sub(r"@.*|\.(sh|exe|cmd|bat|py|js|jar)$", "", call.program)
    renamed = Call([*table.ALIASES.get(name, name).split(), *call.args])
    renamed.is_local_script = call.is_local_script
    return renamed


def judge(call: Call) -> Iterator[Verdict]:
    operands = _operands(call)
    if _matching_words(table.HARMLESS, call, operands) is not None:
        return
    for effect, patterns in table.RISKY.items():
        words = _matching_words(patterns, call, operands)
        if words is not None:
            yield ask(f"`{' '.join([call.program, *words])}` {effect}.")
            return
    words = _destructive_subcommand(call, operands)
    if words:
        yield ask(f"`{' '.join([call.program, *words])}` removes something that may not come back.")
    elif call.program == "kill" and {"1", "-1"} & set(call.args[1:] or call.operands()):
        yield ask("This `kill` ends the system's first process, or every process of this user.")
    elif call.program == "docker" and _ends_listed_containers(call):
        yield ask("This stops or removes everything that another command lists.")


def _ends_listed_containers(call: Call) -> bool:
    operands = call.operands()
    if operands[:1] in (["container"], ["image"]):
        operands = operands[1:]
    return operands[:1] in (["rm"], ["rmi"], ["stop"]) and UNKNOWN in operands


def _operands(call: Call) -> list[Operand]:
    operands = []
    previous = ""
    for arg in call.args:
        if not arg.startswith("-") and previous not in VALUED_OPTIONS:
            follows_option = previous.startswith("-") and "=" not in previous
            operands.append(Operand(arg, follows_option))
        previous = arg
    return operands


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


def _destructive_subcommand(call: Call, operands: list[Operand]) -> list[str]:
    """Return the subcommand up to its destructive verb, or nothing if its verb is another."""
    is_service = call.program in table.SERVICE_TOOLS
    if not is_service and (call.program in table.PROJECT_TOOLS or call.is_local_script):
        return []
    nouns = " ".join(_entries(table.NOUNS, call.program)).split()
    depth = table.DEPTHS.get(call.program, table.DEFAULT_DEPTH)
    words: list[str] = []
    for operand in operands:
        parts = _verb_candidates(operand.text, is_service)
        is_other_verb = bool(parts) and parts[0] in table.OTHER_VERBS and operand.text not in nouns
        if is_other_verb and not operand.follows_option and not _ends_in_verb(operand.text, is_service):
            return []
        if is_service and table.SERVICE_VERBS.intersection(parts):
            return [*words, operand.text]
        if not operand.follows_option:
            words.append(operand.text)
            if table.STRONG_VERBS.intersection(parts):
                return words
        if len(words) == depth:
            break
    if is_service:
        return [option for option in table.DELETING_OPTIONS if option in call.args]
    return []


def _ends_in_verb(word: str, is_service: bool) -> bool:
    """Return whether the word is a `topic:verb` whose verb destroys, such as `label:delete`."""
    verbs = table.SERVICE_VERBS if is_service else table.STRONG_VERBS
    return word.rpartition(":")[2] in verbs


def _verb_candidates(word: str, is_service: bool) -> list[str]:
    """Return the parts of a word that can be its verb: `delete-bucket`, `apps:destroy`, `deleteJob`."""
    if not re.fullmatch(r"[A-Za-z][\w:-]*", word):
        return []
    candidates = []
    for segment in word.split(":"):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", segment)
        parts = spaced.lower().split()
        if len(parts) > 1 and parts[0] in table.VERB_PREFIXES:
            parts = parts[1:]
        candidates += parts[:1]
        if is_service and parts[-1:] in (["delete"], ["destroy"], ["purge"]):
            candidates.append(parts[-1])  # As in `snapshot-delete`.
    return candidates
