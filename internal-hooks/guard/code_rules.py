"""Rules for code that is given to an interpreter inline or in a here-document."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

import file_rules
import query_rules
from scope import Scope
from secret_files import usable
from verdict import Verdict, ask

STRING_OR_COMMENT = r"""(?xs)
    (?P<comment> (?<! \S ) (?: \# | //[ ] ) [^\n]* )
    | (?P<quote> \"{3} | '{3} | ["'`] ) (?P<text> (?: \\. | [^\\] )*? ) (?P=quote)
"""
STRING_MARK = r"«(\d+)»"
ASSIGNED_STRING = rf"\b(\w+)\s*=\s*(?:Path\()?{STRING_MARK}"
# A call's arguments, with or without parentheses, as far as the end of its statement.
ARGUMENTS = r"(?: \s* \( | [ ]+ (?= « ) ) (?P<arguments> [^;\n]{0,500} )"
REMOVES_TREE = r"""
    \b (?: rmtree | remove_tree | removedirs | rm_rf | rm_r | remove_dir | remove_entry(?:_secure)?
         | rimraf(?:Sync|\.sync)? | removeSync | emptyDirSync )
    | \b (?: rm | rmdir | rmSync | rmdirSync | Deno\.remove ) (?= \s* \( [^;\n]{0,500} recursive )
"""
REMOVES_FILE = r"\b (?: os\.remove | unlink | unlinkSync | rmSync | File\.delete | FileUtils\.rm (?:_f)? )"
RUNS_COMMAND = r"""
    \b (?: system | popen | Popen | exec | execSync | execFile | execFileSync | spawn | spawnSync | run
         | call | check_call | check_output | getoutput | shell_exec | passthru )
"""
RUNS_QUERY = r"\b (?: execute | executescript | exec | query | sql | raw | run | text )"
SENDS_DELETE = r"\b(requests|httpx|axios)\.delete\s*\("
METHOD = rf"\bmethod\s*[:=]\s*{STRING_MARK}"
HOME = r"Path\.home\(\)|homedir\(\)|Dir\.home|env\.HOME"
TEMPORARY = r"mkdtemp|TemporaryDirectory|tmpdir|gettempdir"


class Code:
    """A program whose comments are gone and whose strings are numbered marks, so that text stays text."""

    def __init__(self, source: str) -> None:
        self.strings: list[str] = []
        self.backquoted: list[str] = []
        self.text = re.sub(STRING_OR_COMMENT, self._mark, source.replace("«", ""))
        self.assigned: dict[str, str] = dict(re.findall(ASSIGNED_STRING, self.text))

    def _mark(self, found: re.Match[str]) -> str:
        if found["comment"]:
            return ""
        text = usable(re.sub(r"""\\(['"])""", r"\1", found["text"]))
        self.strings.append(text)
        if found["quote"] == "`":
            self.backquoted.append(text)
        return f"«{len(self.strings) - 1}»"

    def calls(self, names: str) -> list[str]:
        """Return the argument text of each call to one of the functions."""
        pattern = f"(?x) (?: {names} ) (?= {ARGUMENTS} )"
        return [_until_closed(found["arguments"]) for found in re.finditer(pattern, self.text)]

    def literals(self, arguments: str) -> list[str]:
        """Return the strings in an argument text, or the one that its first variable was last set to."""
        variable = re.match(r"\s*\$?(\w+)\s*(,|$)", arguments)
        if not variable:
            numbers = re.findall(STRING_MARK, arguments)
        elif variable[1] in self.assigned:
            numbers = [self.assigned[variable[1]]]
        else:
            numbers = []
        return [self.strings[int(number)] for number in numbers]


def _until_closed(arguments: str) -> str:
    depth = 1
    for index, character in enumerate(arguments):
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        if depth == 0:
            return arguments[:index]
    return arguments


def judge(program: str, code: Code, scope: Scope) -> Iterator[Verdict]:
    for arguments in code.calls(REMOVES_TREE):
        path = _path(code, arguments)
        if path:
            yield from file_rules.judge_removal(f"{program}: remove {path}", path, scope)
        elif not re.search(TEMPORARY, code.text):
            yield ask(f"This {program} code deletes a folder whose name the guard cannot tell.")
    for arguments in code.calls(REMOVES_FILE):
        path = _path(code, arguments)
        if path:
            yield from file_rules.judge_file_loss(f"This {program} code", [path], scope)
    for arguments in code.calls(RUNS_QUERY):
        for query in code.literals(arguments)[:1]:
            yield from query_rules.judge_sql(query)
    yield from query_rules.judge_client_code(code.text)
    methods = [code.strings[int(number)] for number in re.findall(METHOD, code.text)]
    if re.search(SENDS_DELETE, code.text) or "DELETE" in methods:
        yield ask(f"This {program} code sends an HTTP DELETE request.")


def _path(code: Code, arguments: str) -> str:
    parts = code.literals(arguments)
    if re.search(HOME, arguments):
        parts.insert(0, "~")
    return os.path.expanduser("/".join(parts))


def shell_lines(program: str, code: Code) -> list[str]:
    """Return the shell commands that the code starts."""
    lines = []
    for arguments in code.calls(RUNS_COMMAND):
        words = code.literals(arguments)
        if len(words) > 1 and " " not in words[0]:
            lines.append(shlex.join(words))
        else:
            lines += words[:1]
    if program in ("perl", "ruby", "php"):
        lines += code.backquoted
    return lines
