"""Find a destructive verb in a subcommand, also in tools that the guard has never heard of."""

from __future__ import annotations

import re

import tool_table as table
from call import Call

# Options that take a value in nearly every tool, so that the next word is no subcommand.
VALUED_OPTIONS = {
    *("-n", "--namespace", "--name", "--context", "--profile", "--project", "--region", "--app"),
    *("--message", "--title", "--body", "--description", "--comment", "--label", "--selector"),
    *("--filter", "--query", "--search", "--grep", "-k", "--topic", "--group", "--queue", "--tag"),
    *("--status", "--state", "--type", "--event"),
}
# Options that take no value, or whose value is the subcommand.
TRANSPARENT_OPTIONS = {*table.CONFIRMATIONS, "--quiet", "--verbose", "--debug", "--action", "--operation"}
# PowerShell commands that delete something in a cloud or a directory, such as Remove-AzResourceGroup.
DELETING_CMDLET = r"remove-(az|ad|mg|s3|ec2|rds|iam|ddb|cfn|gc|dns|sql|dba|vm|mailbox|localuser)"


class Operand:
    def __init__(self, text: str, follows_option: bool) -> None:
        self.text = text
        self.follows_option = follows_option  # So it may be that option's value.


def operands_of(call: Call) -> list[Operand]:
    operands = []
    previous = ""
    for arg in call.args:
        if not arg.startswith("-") and previous not in VALUED_OPTIONS:
            may_take_value = "=" not in previous and previous not in TRANSPARENT_OPTIONS
            operands.append(Operand(arg, follows_option=previous.startswith("-") and may_take_value))
        previous = arg
    return operands


def destructive_words(call: Call, operands: list[Operand]) -> list[str]:
    """Return the command up to its destructive verb, or nothing if its verb is another."""
    if call.program in table.SERVICE_TOOLS:
        return _find_verb(call, operands, is_service=True)
    if call.program in table.PROJECT_TOOLS or call.is_local_script:
        return []
    if re.match(DELETING_CMDLET, call.program):
        return [call.program]
    # An unlisted tool's options are unknown, so a word that may be a value is taken for one.
    operands = [operand for operand in operands if not operand.follows_option]
    return _find_verb(call, operands, _looks_like_service(call, operands))


def _looks_like_service(call: Call, operands: list[Operand]) -> bool:
    if table.CONFIRMATIONS.intersection(call.args):
        return True
    for operand in operands[:3]:
        for segment in _segments(operand.text):
            if any(part.removesuffix("s") in table.RESOURCES for part in segment):
                return True
    return False


def _find_verb(call: Call, operands: list[Operand], is_service: bool) -> list[str]:
    nouns = table.NOUNS.get(call.program, "").split()
    depth = table.DEPTHS.get(call.program, table.DEFAULT_DEPTH)
    words = [call.program]
    may_be_name = False
    for operand in operands:
        is_bare_verb = operand.text in table.REMOVAL_VERBS
        may_be_value = operand.follows_option and len(words) > 1
        is_doubtful = may_be_name or may_be_value
        if _destroys(operand.text, is_service) and (is_bare_verb or not is_doubtful):
            return [*words, operand.text]
        if operand.follows_option:
            continue
        words.append(operand.text)
        if operand.text not in nouns:
            if _is_other_verb(operand.text):
                return []
            may_be_name = may_be_name or operand.text in table.NOUNS_OR_VERBS
        if len(words) > depth:
            break
    for arg in call.args:
        if arg in table.DELETING_OPTIONS:
            return [call.program, arg]
    return []


def _is_other_verb(word: str) -> bool:
    segments = _segments(word)
    return bool(segments) and segments[-1][0] in table.OTHER_VERBS


def _destroys(word: str, is_service: bool) -> bool:
    """Return whether the word holds a destructive verb: `delete-bucket`, `apps:destroy`, `deleteJob`."""
    if _is_other_verb(word):
        return False
    verbs = table.STRONG_VERBS
    if is_service:
        verbs = table.SERVICE_VERBS
    for parts in _segments(word):
        if len(parts) > 1 and parts[0] in table.VERB_PREFIXES:
            parts = parts[1:]
        if parts[0] in verbs or (is_service and parts[-1] in table.REMOVAL_VERBS):
            return True
    return False


def _segments(word: str) -> list[list[str]]:
    """Split `pg:backups:deleteAll` at its colons, and each segment into lower-case words."""
    if not re.fullmatch(r"[A-Za-z][\w:-]*", word):
        return []
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", word).lower()
    return [segment.split() for segment in spaced.split(":") if segment.strip()]
