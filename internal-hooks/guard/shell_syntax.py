"""Parse a shell line into commands, without running or expanding any of it.

A shell runs the lines that come before a syntax error, so nothing is rejected here:
the end of the text closes whatever is still open.
"""

from __future__ import annotations

import re

BLANKS = re.compile(r"(?:[ \t]|\\\n|#[^\n]*)*")
REDIRECT = re.compile(r"\d*(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|[<>](?!\())")
SEPARATOR = re.compile(r"&&|\|\||\|&|[;&|\n()]")
BARE = re.compile(r"[^ \t\n;&|()<>'\"\\$`]+")
QUOTED = re.compile(r'[^"\\$`]+')
VARIABLE = re.compile(r"\$(\w+|[@*#?$!-])", re.ASCII)
OPENERS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}


class Part:
    """A piece of a word: `bare` or `quoted` text, a `variable`, or a `substitution`."""

    def __init__(self, kind: str, text: str, body: list[Command] | None = None) -> None:
        self.kind = kind
        self.text = text
        self.body = body or []


Word = list[Part]


class Command:
    """A simple command or a subshell, with its redirections."""

    def __init__(self, piped: bool = False) -> None:
        self.piped = piped  # Its stdin is the previous command's stdout.
        self.checked = False  # It is followed by && or ||, so its failure is noticed.
        self.words: list[Word] = []
        self.reads: list[Word] = []
        self.writes: list[Word] = []
        self.overwrites: list[Word] = []  # The writes that empty the file first.
        self.input: Word = []  # A here-document or here-string.
        self.subshell: list[Command] = []

    def all_words(self) -> list[Word]:
        return [*self.words, *self.reads, *self.writes, self.input]

    def substitutions(self) -> list[list[Command]]:
        """Return the commands of each substitution in this command's words."""
        bodies = []
        for word in self.all_words():
            bodies += [part.body for part in word if part.body]
        return bodies


def parse(line: str) -> list[Command]:
    return _Parser(line).commands()


def line_from_words(words: list[str]) -> str:
    """Rebuild a typed line whose quotes are gone. A single word is the line itself."""
    if len(words) == 1:
        return words[0]
    return " ".join(_quote_if_needed(word) for word in words)


def _quote_if_needed(word: str) -> str:
    if not re.search(r"[\s'\"]", word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _spelling(word: Word) -> str:
    return "".join(part.text for part in word)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.documents: list[tuple[Command, Word]] = []

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def skip(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        if found:
            self.at += len(text)
        return found

    def until(self, end: str) -> str:
        """Return the text before the regular expression `end`, and move past both."""
        start = self.at
        found = re.compile(end).search(self.text, start)
        if not found:
            self.at = len(self.text)
            return self.text[start:]
        self.at = found.end()
        return self.text[start : found.start()]

    def commands(self, nested: bool = False) -> list[Command]:
        commands = [Command()]
        open_cases = 0
        while self.take(BLANKS) and self.at < len(self.text):
            command = commands[-1]
            redirect = self.take(REDIRECT)
            if redirect:
                self.redirect(command, redirect[1])
                continue
            separator = self.take(SEPARATOR)
            if not separator:
                keyword = self.add_word(command)
                if keyword == "case":
                    open_cases += 1
                elif keyword == "esac" and open_cases:
                    open_cases -= 1
            elif separator[0] == ")" and open_cases:
                command.words.clear()  # That was a pattern.
            elif separator[0] == ")" and nested:
                break
            else:
                self.separate(commands, separator[0])
        return commands

    def add_word(self, command: Command) -> str:
        """Read a word into the command. Return its text if it stands where a keyword can."""
        word = self.word()
        keyword = "" if command.words else _spelling(word)
        if keyword == "function":
            self.take(r"[ \t]+[\w:.-]+")
        elif keyword not in OPENERS:
            command.words.append(word)
        return keyword

    def separate(self, commands: list[Command], separator: str) -> None:
        command = commands[-1]
        if separator == "(":
            if command.words and _spelling(command.words[-1]).endswith("="):
                # An array's items are data, but the substitutions among them run.
                for items in self.commands(nested=True):
                    command.words[-1] += [Part("substitution", "", body) for body in items.substitutions()]
                return
            command.subshell += self.commands(nested=True)
            if not command.words:
                return
        if separator == "\n":
            self.read_documents()
        if command.subshell or any(command.all_words()):
            command.checked = separator in ("&&", "||")
            commands.append(Command(piped=separator in ("|", "|&")))

    def redirect(self, command: Command, operator: str) -> None:
        self.take(BLANKS)
        target = self.word()
        if operator == "<<<":
            command.input = target
        elif operator.startswith("<<"):
            self.documents.append((command, target))
        elif ">" in operator:
            command.writes.append(target)
            if operator in (">", ">|", "&>"):
                command.overwrites.append(target)
        else:
            command.reads.append(target)

    def read_documents(self) -> None:
        for command, delimiter in self.documents:
            body = self.until(rf"(?m)^\t*{re.escape(_spelling(delimiter))}$")
            if any(part.kind == "quoted" for part in delimiter):
                command.input = [Part("quoted", body)]
            else:
                command.input = _Parser(body).quoted(None)
        self.documents.clear()

    def word(self) -> Word:
        word: Word = []
        while self.at < len(self.text):
            bare = self.take(BARE)
            if bare:
                word.append(Part("bare", bare[0]))
            elif self.skip("'"):
                word.append(Part("quoted", self.until("'")))
            elif self.skip("$'"):
                word.append(Part("quoted", self.c_string()))
            elif self.skip('"'):
                word += self.quoted('"')
            elif self.skip("\\"):
                word.append(Part("quoted", self.character().strip("\n")))
            elif self.skip("<(") or self.skip(">("):
                word.append(self.substitution())
            elif self.text[self.at] in "$`":
                word.append(self.expansion())
            else:
                break
        return word

    def character(self) -> str:
        self.at += 1
        return self.text[self.at - 1 : self.at]

    def c_string(self) -> str:
        found = self.take(r"(?s)((?:[^'\\]|\\.)*)'?")
        raw = (found[1] if found else "").encode("latin-1", "backslashreplace")
        return raw.decode("unicode_escape", "replace")

    def quoted(self, closer: str | None) -> Word:
        word = [Part("quoted", "")]
        while self.at < len(self.text) and not (closer and self.skip(closer)):
            if self.text[self.at] in "$`":
                word.append(self.expansion())
            elif self.skip("\\"):
                escaped = self.character().strip("\n")
                if escaped not in '$`"\\':
                    escaped = "\\" + escaped
                word.append(Part("quoted", escaped))
            else:
                plain = self.take(QUOTED)
                word.append(Part("quoted", plain[0] if plain else self.character()))
        return word

    def expansion(self) -> Part:
        if self.skip("`"):
            text = self.until(r"(?<!\\)`").replace("\\`", "`")
            return Part("substitution", text, parse(text))
        arithmetic = self.take(r"\$\(\([^()`]*\)\)")
        if arithmetic:
            return Part("variable", arithmetic[0])
        if self.skip("$("):
            return self.substitution()
        if self.skip("${"):
            text = self.until("}")
            body = []
            for part in _Parser(text).quoted(None):
                body += part.body
            return Part("variable", text, body)
        variable = self.take(VARIABLE)
        if variable:
            return Part("variable", variable[1])
        return Part("quoted", self.character())

    def substitution(self) -> Part:
        start = self.at
        body = self.commands(nested=True)
        return Part("substitution", self.text[start : self.at - 1], body)
