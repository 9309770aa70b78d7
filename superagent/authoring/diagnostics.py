"""Recognizes common mistakes in a hook's output and in the journal's stored text, and suggests fixes.

That text has no typed fields, so every pattern that reads it is kept here.
"""

import json
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from superagent.core.text import JsonObject
from superagent.hooks.printed import REPLY_KEYS
from superagent.hooks.verdict_forms import REPLY_FORM
from superagent.system.processes import INTERRUPTED

MAX_OBJECTS = 20

_TIMED_OUT = "timed out"
_NODE_STACK_FRAME = "    at "
_COMPILE_ERROR = r"^\S+\.go:\d+:\d+: |^error: could not compile"
_UNSET_VARIABLE = r"unbound variable|parameter (?:null or )?not set"
_SHELL_ERRORS = (
    r"not found",
    r"Illegal \w+",
    r"cannot (?:open|create|execute)",
    r"invalid option",
    r"Permission denied",
    r"No such file or directory",
    _UNSET_VARIABLE,
    r"[Bb]ad substitution",
    r"syntax error",
    r"arithmetic expression",
    r"division by 0",
    r"unexpected (?:operator|EOF)",
    r"(?:operator|expression|integer) expected",
    r"too many arguments",
    r"ambiguous redirect",
    r"can't cd to",
)
_SHELL_LOCATION = r"^\S+: (?:-c: )?(?:line )?\d+: "
# What interpreters and compilers print when the code itself is at fault.
_CRASH_SIGNS = (
    rf"{_SHELL_LOCATION}(?:[Ss]yntax error|.*(?:{'|'.join(_SHELL_ERRORS)}))",  # sh and bash
    r"^\S+: can't open file ",  # Python
    r"^Traceback \(most recent",  # Python
    r"^(?:Syntax|Indentation)Error: ",  # Python and Node
    r"^Node\.js v\d",  # Node
    r"^goroutine \d+ \[",  # Go
    r"^thread '.*panicked at",  # Rust
    _COMPILE_ERROR,  # Go and Rust
)
_CRASH = re.compile("|".join(_CRASH_SIGNS), re.MULTILINE)

_HOW_TO_INSTALL = "Declare it and install it; `superagent ih check` says how."
# The first pattern that matches wins. `{}` in a fix stands for the pattern's group.
_FIXES = {
    _TIMED_OUT: 'Make it quicker, raise its "timeout", or mark a handler "async".',
    r"wrote more than the limit": "Print less: write the rest to a file.",
    r"its script .* is missing|can't open file": "Restore the script, or fix its path in the command.",
    r"No module named '([^']+)'": f"The Python package {{}} is not installed. {_HOW_TO_INSTALL}",
    r"Cannot find (?:package|module) '([^./'][^']*)'": (
        f"The Node package {{}} is not installed. {_HOW_TO_INSTALL}"
    ),
    r"Cannot find module '([^']+)'": "{} does not exist. Restore it, or fix the path.",
    r"require is not defined in ES module": "Use import, or give the file the ending .cjs.",
    r"\r|\\r'|\^M": "The script has CRLF line ends. Save it with LF.",
    rf"(\w+): (?:{_UNSET_VARIABLE})": "${} is not set. Set it, or fix its name.",
    r"Permission denied|EACCES": "A file may not be run or read. For a script: chmod +x FILE",
    r"([^\s:]+): (?:command )?not found": "{} was not found. Install it, or fix its name.",
    rf"(?m){_COMPILE_ERROR}": "It does not compile. Fix the line that the compiler names.",
    r"(?i)syntax ?error": "Fix that line. `superagent ih check` finds such errors without a run.",
    r"is not valid JSON": f"Print the reply with a JSON library, as {REPLY_FORM}.",
    r"is not deny, ask or allow": f"Use one of those three, as in {REPLY_FORM}.",
}

# The reply keys of other agents, and keys that people guess.
_FOREIGN_KEYS = {
    "hookSpecificOutput",
    "permissionDecision",
    "additionalContext",
    "systemMessage",
    "updatedInput",
    "continue",
    "permission",
    "block",
    "blocked",
    "deny",
    "allow",
    "cancel",
}


class _PrintedObject(NamedTuple):
    value: JsonObject
    starts_line: bool


def has_crashed(stderr: str) -> bool:
    return bool(_CRASH.search(stderr))


def was_interrupted(journalled_failure: str) -> bool:
    return INTERRUPTED in journalled_failure


def has_timed_out(journalled_failure: str) -> bool:
    return _TIMED_OUT in journalled_failure


def error_lines(stderr: str) -> list[str]:
    """Return the lines of stderr, without blank ones and Node's stack frames."""
    return [line for line in stderr.split("\n") if line.strip() and not line.startswith(_NODE_STACK_FRAME)]


def fix_for(failure: str, stderr: str) -> str:
    """Suggest a fix, or return "" if the failure is of no known kind."""
    text = f"{failure}\n{stderr}".replace("\r\n", "\n")
    for pattern, fix in _FIXES.items():
        match = re.search(pattern, text)
        if not match:
            continue
        if match.groups():
            return fix.replace("{}", match[1])
        return fix
    return ""


def could_not_run(failure: str, stderr: str) -> str:
    """Describe a failure, with its fix if one is known."""
    return f"It could not run: {failure}. {fix_for(failure, stderr)}".strip()


def ignored_reply_hints(
    stdout: str, stderr: str, *, payload_keys: Collection[str], is_native: bool, can_block: bool
) -> Iterator[str]:
    """Explain why output that looks like a reply gave no decision."""
    for printed in _printed_objects(stdout):
        # A hook may echo its payload, whose keys are no attempt at a reply.
        keys = [key for key in printed.value if key not in payload_keys]
        foreign = [key for key in keys if key in _FOREIGN_KEYS]
        if is_native and "decision" in keys and not printed.starts_line:
            yield "The reply does not start its line, so it was ignored. Print it on a line of its own."
        elif printed.value.get("decision") in ("deny", "ask") and not can_block:
            yield "This handler cannot block. Use pre_tool, pre_command or user_prompt, and no async."
        elif is_native and foreign:
            yield f'"{foreign[0]}" is no reply key in this format, so it was ignored. Print {REPLY_FORM}.'
        else:
            yield from _mistyped_keys(keys)
    if any("decision" in printed.value for printed in _printed_objects(stderr)):
        yield "The reply went to stderr, so it was ignored. Print it on stdout."


def _mistyped_keys(keys: list[str]) -> Iterator[str]:
    for key in keys:
        if key in REPLY_KEYS:
            continue
        close = get_close_matches(key[:40].lower(), REPLY_KEYS, n=1, cutoff=0.8)
        if close:
            yield f'"{key}" is no reply key, so it was ignored. Did you mean "{close[0]}"?'


def _printed_objects(text: str) -> Iterator[_PrintedObject]:
    """Yield the JSON objects that start at the first MAX_OBJECTS opening braces."""
    decoder = json.JSONDecoder()
    position = 0
    for _ in range(MAX_OBJECTS):
        start = text.find("{", position)
        if start < 0:
            return
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
            continue
        line_start = text.rfind("\n", 0, start) + 1
        yield _PrintedObject(value, starts_line=not text[line_start:start].strip())
