"""Reads what a hook printed for the signs of a common mistake, and words the fix."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches

from superagent.core.text import JsonObject
from superagent.hooks.replies import REPLY_KEYS

REPLY_FORM = '{"decision": "deny", "reason": "…"}'
MAX_OBJECTS = 20

_NO_BUILD = r"^\S+\.go:\d+:\d+: |^error: could not compile"
# How sh, bash, Python, argparse, Node, Go and Rust end when the code itself is at fault.
_CRASH = re.compile(
    r"^\S+: (?:-c: )?(?:line )?\d+: "
    r"(?:[Ss]yntax error|.*(?:not found|Illegal \w+|cannot (?:open|create|execute)|invalid option"
    r"|Permission denied|No such file or directory|unbound variable|parameter (?:null or )?not set"
    r"|[Bb]ad substitution|syntax error|arithmetic expression|division by 0|unexpected (?:operator|EOF)"
    r"|(?:operator|expression|integer) expected|too many arguments|ambiguous redirect|can't cd to))"
    r"|^\S+: can't open file |^Traceback \(most recent|^(?:Syntax|Indentation)Error: "
    r"|^Node\.js v\d|^goroutine \d+ \[|^thread '.*panicked at"
    rf"|{_NO_BUILD}",
    re.MULTILINE,
)
_INSTALL = "Declare it and install it; `superagent ih check` says how."
_FIXES = (
    (r"timed out", 'Make it quicker, raise its "timeout", or mark a handler "async".'),
    (r"wrote more than the limit", "Print less: write the rest to a file."),
    (r"its script .* is missing|can't open file", "Restore the script, or fix its path in the command."),
    (r"No module named '([^']+)'", f"The Python package {{}} is not installed. {_INSTALL}"),
    (
        r"Cannot find (?:package|module) '([^./'][^']*)'",
        f"The Node package {{}} is not installed. {_INSTALL}",
    ),
    (r"Cannot find module '([^']+)'", "{} does not exist. Restore it, or fix the path."),
    (r"require is not defined in ES module", "Use import, or give the file the ending .cjs."),
    (r"\r|\\r'|\^M", "The script has CRLF line ends. Save it with LF."),
    (
        r"(\w+): (?:unbound variable|parameter (?:null or )?not set)",
        "${} is not set. Set it, or fix its name.",
    ),
    (r"Permission denied|EACCES", "A file may not be run or read. For a script: chmod +x FILE"),
    (r"([^\s:]+): (?:command )?not found", "{} was not found. Install it, or fix its name."),
    (rf"(?m){_NO_BUILD}", "It does not compile. Fix the line that the compiler names."),
    (r"(?i)syntax ?error", "Fix that line. `superagent ih check` finds such errors without a run."),
    (r"is not valid JSON", f"Print the reply with a JSON library, as {REPLY_FORM}."),
    (r"is not deny, ask or allow", f"Use one of those three, as in {REPLY_FORM}."),
)
_FOREIGN_KEYS = frozenset(
    ["hookSpecificOutput", "permissionDecision", "additionalContext", "systemMessage", "updatedInput"]
) | {"continue", "permission", "block", "blocked", "deny", "allow", "cancel"}


def has_crashed(stderr: str) -> bool:
    return bool(_CRASH.search(stderr))


def fix_for(failure: str, stderr: str) -> str:
    """Empty when the failure is of no known kind."""
    text = f"{failure}\n{stderr}".replace("\r\n", "\n")
    for pattern, fix in _FIXES:
        if found := re.search(pattern, text):
            return fix.replace("{}", found[1]) if found.groups() else fix
    return ""


def ignored_reply_hint(
    stdout: str, stderr: str, echoed: Collection[str], *, native: bool, decides: bool
) -> Iterator[str]:
    """Why output that looks like a reply gave no decision. `echoed` has the keys of the payload."""
    for starts_line, value in _objects(stdout):
        keys = [key for key in value if key not in echoed]
        if "decision" in keys and not starts_line and native:
            yield "The reply does not start its line, so it was ignored. Print it on a line of its own."
        elif value.get("decision") in ("deny", "ask") and not decides:
            yield "This handler cannot block. Use pre_tool, pre_command or user_prompt, and no async."
        elif native and (foreign := [key for key in keys if key in _FOREIGN_KEYS]):
            yield f'"{foreign[0]}" is no reply key in this format, so it was ignored. Print {REPLY_FORM}.'
        else:
            yield from _mistyped(keys)
    if any("decision" in value for _, value in _objects(stderr)):
        yield "The reply went to stderr, so it was ignored. Print it on stdout."


def _mistyped(keys: list[str]) -> Iterator[str]:
    for key in keys:
        if key not in REPLY_KEYS and (near := get_close_matches(key[:40].lower(), REPLY_KEYS, 1, 0.8)):
            yield f'"{key}" is no reply key, so it was ignored. Did you mean "{near[0]}"?'


def _objects(text: str) -> Iterator[tuple[bool, JsonObject]]:
    """Each JSON object, and whether it starts its line."""
    position, decoder = 0, json.JSONDecoder()
    for _ in range(MAX_OBJECTS):
        if (start := text.find("{", position)) < 0:
            return
        position = start + 1
        with suppress(ValueError, RecursionError):
            value, position = decoder.raw_decode(text, start)
            yield not text[text.rfind("\n", 0, start) + 1 : start].strip(), value
