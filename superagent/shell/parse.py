"""Splits a shell line into the simple commands that it would run. Nothing is expanded or run."""

import re
from dataclasses import dataclass, field

MAX_NESTING = 20

_BLANKS = re.compile(r"(?:[ \t]|\\\n)+|#[^\n]*")
_REDIRECTION = re.compile(r"(?:[0-9]*(<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|(&>>?))[ \t]*")
_ORDINARY = re.compile(r"[^ \t\n;&|()<>'\"\\`$]+")
_ORDINARY_IN_QUOTES = re.compile(r'[^"\\`$]+')
_VARIABLE = re.compile(r"\$(?:\w+|\{\w+\}|[?$!#@*-]|(?=[\s\"]|\Z))", re.ASCII)
_ANSI_STRING = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`?", re.DOTALL)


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
    commands: list[SimpleCommand] = field(default_factory=list)
    # False when the words alone do not tell what happens: a substitution, a subshell, an open quote.
    plain: bool = True


def simple_commands(line: str) -> ShellLine:
    """Every command in the line, those inside substitutions included."""
    found = ShellLine()
    _Scanner(line, found, depth=0).read_commands()
    return found


class _Scanner:
    def __init__(self, text: str, found: ShellLine, depth: int) -> None:
        self._text, self._found, self._depth = text, found, depth
        self._at = 0
        self._here_documents: list[tuple[SimpleCommand, str, bool]] = []

    def read_commands(self, *, until_parenthesis: bool = False) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise TooDeeplyNested
        command = SimpleCommand()
        while self._at < len(self._text):
            if self._take(_BLANKS):
                continue
            if redirection := self._take(_REDIRECTION):
                self._read_redirection(command, redirection[1] or redirection[2])
            elif self._text[self._at] not in ";&|()\n":
                word, typed = self._read_word()
                command.words.append(word)
                command.typed.append(typed)
            else:
                self._keep(command)
                command = SimpleCommand()
                if self._read_separator() == ")" and until_parenthesis:
                    break
        self._keep(command)
        self._depth -= 1

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _next(self, length: int = 1) -> str:
        self._at += length
        return self._text[self._at - length : self._at]

    def _keep(self, command: SimpleCommand) -> None:
        if command.words or command.redirections:
            self._found.commands.append(command)

    def _read_separator(self) -> str:
        separator = self._next()
        if separator in "()":
            self._found.plain = False
        if separator == "(":
            self.read_commands(until_parenthesis=True)
        elif separator == "\n":
            self._read_here_documents()
        return separator

    def _read_redirection(self, command: SimpleCommand, operator: str) -> None:
        target, typed = self._read_word()
        if operator in ("<<", "<<-"):
            self._found.plain = False
            self._here_documents.append((command, target, target == typed))
        elif operator == "<<<":
            command.input = target
        elif target == "/dev/null" or (operator in (">&", "<&") and target in ("0", "1", "2", "-")):
            return
        command.redirections.append(f"{operator} {typed}")

    def _read_here_documents(self) -> None:
        for command, delimiter, expands in self._here_documents:
            end = re.compile(rf"^\t*{re.escape(delimiter)}(?=\)|$)|\Z", re.MULTILINE)
            match = end.search(self._text, self._at)
            assert match
            command.input, self._at = self._text[self._at : match.start()], match.end()
            if expands:
                _Scanner(command.input, self._found, self._depth)._read_quoted(closer=None)
        self._here_documents.clear()

    def _read_word(self) -> tuple[str, str]:
        start, pieces = self._at, []
        while (piece := self._read_piece()) is not None:
            pieces.append(piece)
        return "".join(pieces), self._text[start : self._at]

    def _read_piece(self) -> str | None:
        if ordinary := self._take(_ORDINARY):
            return ordinary[0]
        if ansi := self._take(_ANSI_STRING):
            self._found.plain = False  # Shells disagree about where it ends.
            return _unescape(ansi[1])
        ahead = self._text[self._at : self._at + 2]
        if ahead == '$"':
            self._at += 1
            return ""
        if ahead in ("<(", ">(") or ahead.startswith(("$", "`")):
            return self._read_expansion()
        if ahead.startswith("\\"):
            return self._next(2)[1:].strip("\n")
        if ahead.startswith("'"):
            return self._read_single_quoted()
        if ahead.startswith('"'):
            self._at += 1
            return self._read_quoted(closer='"')
        return None

    def _read_single_quoted(self) -> str:
        end = self._text.find("'", self._at + 1)
        if end < 0:
            self._found.plain = False
            return self._next()
        return self._next(end + 1 - self._at)[1:-1]

    def _read_quoted(self, closer: str | None) -> str:
        pieces = []
        while self._at < len(self._text):
            if ordinary := self._take(_ORDINARY_IN_QUOTES):
                pieces.append(ordinary[0])
            elif self._text[self._at] in "$`":
                pieces.append(self._read_expansion())
            elif self._text[self._at] == "\\":
                escape = self._next(2)
                pieces.append(escape[1:].strip("\n") if escape[1:] in '$`"\\\n' else escape)
            elif self._next() == closer:
                return "".join(pieces)
        self._found.plain = False
        return "".join(pieces)

    def _read_expansion(self) -> str:
        start = self._at
        if variable := self._take(_VARIABLE):
            return variable[0]
        self._found.plain = False
        if backticks := self._take(_BACKTICKS):
            inner = re.sub(r"\\([`$\\])", r"\1", backticks[1])
            _Scanner(inner, self._found, self._depth).read_commands()
        elif self._text.startswith("(", start + 1):
            self._at += 2
            self.read_commands(until_parenthesis=True)
        else:
            self._at += 1
        return self._text[start : self._at]


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if hexadecimal := escape[1] or escape[2]:
            return chr(int(hexadecimal, 16))
        return chr(int(escape[3], 8)) if escape[3] else {"n": "\n", "t": "\t"}.get(escape[4], escape[4])

    return re.sub(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", character, text)
