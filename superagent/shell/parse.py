"""Splits a shell line into the simple commands that it would run. Nothing is expanded or run.

The parser knows quotes, separators, redirections and substitutions, but not the grammar of compound
commands. Keywords stay in the words, and a `case` pattern or a function's name looks like a command.
"""

import re
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex

MAX_NESTING = 20

# The keywords that a command may follow directly.
LEADING_KEYWORDS = frozenset({"!", "{", "if", "then", "elif", "else", "while", "until", "do"})

_SEPARATORS = ";&|()\n"
_BLANKS_OR_COMMENT = lazy_regex(r"(?:[ \t]|\\\n)+|#[^\n]*")
_REDIRECTION = lazy_regex(
    r"""
    (?: [0-9]* (?P<operator> <<< | <<- | << | <> | <& | >& | >> | >\| | [<>](?!\() )  # Not <( or >(.
      | (?P<both_streams> &>>? )
    ) [ \t]*
    """,
    re.VERBOSE,
)
_ORDINARY = lazy_regex(r"[^ \t\n;&|()<>'\"\\`$]+")
_ORDINARY_IN_QUOTES = lazy_regex(r'[^"\\`$]+')
_VARIABLE = lazy_regex(
    r"""
    \$ (?: \w+ | \{\w+\}
         | [?$!#@*-]       # A special parameter.
         | (?=[\s"]|\Z)    # A dollar sign that stands for itself.
       )
    """,
    re.VERBOSE | re.ASCII,
)
_ANSI_STRING = lazy_regex(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_ANSI_ESCAPE = lazy_regex(
    r"""
    \\ (?: x(?P<byte>[0-9a-fA-F]{1,2})
         | u(?P<unicode>[0-9a-fA-F]{1,4})
         | (?P<octal>[0-7]{1,3})
         | (?P<letter>.)
       )
    """,
    re.VERBOSE,
)
_BACKTICKS = lazy_regex(r"`(?P<code>(?:[^`\\]|\\.)*)(?P<closer>`?)", re.DOTALL)
_ESCAPE_IN_BACKTICKS = lazy_regex(r"\\([`$\\])")


class TooDeeplyNested(Exception):
    """The line cannot be read, so nothing can be said of what it runs."""


@dataclass
class SimpleCommand:
    words: list[str] = field(default_factory=list)  # Without quotes or redirections.
    typed: list[str] = field(default_factory=list)  # The same words as they were written.
    redirections: list[str] = field(default_factory=list)  # Those that reach a file or supply input.
    input: str = ""  # A here-document or here-string.

    @property
    def text(self) -> str:
        return " ".join(self.typed + self.redirections)


@dataclass
class ShellLine:
    commands: list[SimpleCommand] = field(default_factory=list)  # In the order in which they begin.
    # False when the words alone do not tell what happens: a substitution, a subshell, an open quote.
    plain: bool = True
    # False when a quote or a parenthesis is never closed.
    complete: bool = True


def simple_commands(line: str) -> ShellLine:
    """Find every command in the line, those inside substitutions included."""
    result = ShellLine()
    _Parser(line, result, depth=0).read_commands()
    result.commands = [command for command in result.commands if command.words or command.redirections]
    return result


class _HereDocument(NamedTuple):
    command: SimpleCommand
    delimiter: str
    expands: bool


class _Parser:
    def __init__(self, text: str, result: ShellLine, depth: int) -> None:
        self._text = text
        self._result = result
        self._depth = depth
        self._position = 0
        self._here_documents: list[_HereDocument] = []  # Their bodies begin after the next newline.

    def read_commands(self, *, until_parenthesis: bool = False) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise TooDeeplyNested
        open_cases = 0  # Inside `case`, a `)` ends a pattern.
        previous = ""
        command, separator = self._read_command()
        while separator:
            if _ends_case(command) and previous != "|":
                open_cases = max(open_cases - 1, 0)
            elif _begins_case(command):
                open_cases += 1
            if separator in "()":
                self._result.plain = False
            if separator == ")" and until_parenthesis and not open_cases:
                break
            if separator == "(":
                self.read_commands(until_parenthesis=True)
            elif separator == "\n":
                self._read_here_documents()
            previous = separator
            command, separator = self._read_command()
        if until_parenthesis and not separator:
            self._mark_unclosed()
        self._depth -= 1

    def _read_command(self) -> tuple[SimpleCommand, str]:
        """Read one command, which may be empty, and the separator after it, which is "" at the end."""
        command = SimpleCommand()
        self._result.commands.append(command)
        while self._position < len(self._text):
            if self._take(_BLANKS_OR_COMMENT):
                continue
            redirection = self._take(_REDIRECTION)
            if redirection:
                self._read_redirection(command, redirection["operator"] or redirection["both_streams"])
            elif self._peek() in _SEPARATORS:
                return command, self._advance()
            else:
                word, typed = self._read_word()
                command.words.append(word)
                command.typed.append(typed)
        return command, ""

    def _read_redirection(self, command: SimpleCommand, operator: str) -> None:
        target, typed = self._read_word()
        if operator in ("<<", "<<-"):
            self._result.plain = False
            self._here_documents.append(_HereDocument(command, delimiter=target, expands=target == typed))
        elif operator == "<<<":
            command.input = target
        elif target == "/dev/null":
            return
        elif operator in (">&", "<&") and target in ("0", "1", "2", "-"):
            return  # It only joins or closes a standard stream.
        command.redirections.append(f"{operator} {typed}")

    def _read_here_documents(self) -> None:
        for document in self._here_documents:
            # Bash also ends the body at a delimiter that the `)` of a substitution follows.
            last_line = re.compile(rf"^\t*{re.escape(document.delimiter)}(?=\)|$)|\Z", re.MULTILINE)
            end = last_line.search(self._text, self._position)
            assert end
            body = self._text[self._position : end.start()]
            document.command.input = body
            self._position = end.end()
            if document.expands:
                _Parser(body, self._result, self._depth)._read_expanding_text(closer=None)
        self._here_documents.clear()

    def _read_word(self) -> tuple[str, str]:
        """Return the word without its quotes, and the word as it was written."""
        start = self._position
        parts = []
        while (part := self._read_word_part()) is not None:
            parts.append(part)
        return "".join(parts), self._text[start : self._position]

    def _read_word_part(self) -> str | None:
        ordinary = self._take(_ORDINARY)
        if ordinary:
            return ordinary[0]
        ansi_string = self._take(_ANSI_STRING)
        if ansi_string:
            self._result.plain = False  # Shells disagree about where it ends.
            return _ANSI_ESCAPE.sub(_ansi_character, ansi_string[1])
        ahead = self._peek(2)
        if ahead == '$"':  # A string to translate reads like one in double quotes.
            self._advance()
            return ""
        if ahead.startswith(("$", "`", "<(", ">(")):
            return self._read_expansion()
        if ahead.startswith("\\"):
            return _escaped_character(self._advance(2))
        if ahead.startswith("'"):
            return self._read_single_quoted()
        if ahead.startswith('"'):
            self._advance()
            return self._read_expanding_text(closer='"')
        return None

    def _read_single_quoted(self) -> str:
        end = self._text.find("'", self._position + 1)
        if end < 0:
            self._mark_unclosed()
            return self._advance()
        quoted = self._text[self._position + 1 : end]
        self._position = end + 1
        return quoted

    def _read_expanding_text(self, closer: str | None) -> str:
        """Read the inside of double quotes or, without a `closer`, the body of a here-document."""
        parts = []
        while self._position < len(self._text):
            ordinary = self._take(_ORDINARY_IN_QUOTES)
            if ordinary:
                parts.append(ordinary[0])
            elif self._peek() in "$`":
                parts.append(self._read_expansion())
            elif self._peek() == "\\":
                escape = self._advance(2)
                if escape[1:] in '$`"\\\n':
                    parts.append(_escaped_character(escape))
                else:
                    parts.append(escape)
            elif self._advance() == closer:
                return "".join(parts)
        if closer:
            self._mark_unclosed()
        return "".join(parts)

    def _read_expansion(self) -> str:
        """Read a variable or a substitution, and return it as it was written."""
        start = self._position
        variable = self._take(_VARIABLE)
        if variable:
            return variable[0]
        self._result.plain = False
        backticks = self._take(_BACKTICKS)
        if backticks:
            if not backticks["closer"]:
                self._mark_unclosed()
            code = _ESCAPE_IN_BACKTICKS.sub(r"\1", backticks["code"])
            _Parser(code, self._result, self._depth).read_commands()
        elif self._peek(2) in ("$(", "<(", ">("):
            self._advance(2)
            self.read_commands(until_parenthesis=True)
        else:
            self._advance()  # What follows, such as `{name:-default}`, is read as ordinary text.
        return self._text[start : self._position]

    def _mark_unclosed(self) -> None:
        self._result.plain = False
        self._result.complete = False

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._position)
        if match:
            self._position = match.end()
        return match

    def _peek(self, length: int = 1) -> str:
        return self._text[self._position : self._position + length]

    def _advance(self, length: int = 1) -> str:
        text = self._peek(length)
        self._position += length
        return text


def _begins_case(command: SimpleCommand) -> bool:
    words = command.typed
    if words[:1] == ["function"]:
        words = words[2:]
    words = list(dropwhile(lambda word: word in LEADING_KEYWORDS or word in ("time", "coproc"), words))
    is_empty = words[2:4] == ["in", "esac"]
    return len(words) > 1 and words[0] == "case" and not is_empty


def _ends_case(command: SimpleCommand) -> bool:
    words = dropwhile(lambda word: word in ("}", "fi", "done"), command.typed)
    return next(words, "") == "esac"


def _escaped_character(escape: str) -> str:
    if escape == "\\\n":
        return ""  # The line continues.
    return escape[1:]


def _ansi_character(escape: re.Match[str]) -> str:
    hexadecimal = escape["byte"] or escape["unicode"]
    if hexadecimal:
        return chr(int(hexadecimal, 16))
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    letter = escape["letter"]
    return {"n": "\n", "t": "\t"}.get(letter, letter)
