"""Collects the tokens that the rewriter reads into simple commands."""

import re

from superagent.shell.parse import LEADING_KEYWORDS

MARK = "\0"  # In a word, it stands on both sides of a placeholder's name.
LEADING_WORDS = LEADING_KEYWORDS | {"time", "builtin", "command"}

# Its words keep their quotes, and a redirection is one word with its target.
Command = list[str]

_ARRAY_ASSIGNMENT = re.compile(r"\w+\+?=")


class Splitter:
    """Reads one level of code. A command substitution has its own, as its output is another value."""

    def __init__(self, commands: list[Command]) -> None:
        self._commands = commands
        self._words: Command = []
        self._word = ""
        self._redirection = ""  # The operator that waits for its target.
        self._in_array = False  # Between `name=(` and `)`.
        self._in_test = False  # Between `[[` and `]]`.

    def add_text(self, text: str) -> None:
        """Add text that cannot end the current word."""
        self._word += text

    def read(self, token: str) -> str:
        """Take a token outside quotes. Return the keyword of a clause that it ends, such as "case", or ""."""
        if token == "(" and _ARRAY_ASSIGNMENT.fullmatch(self._word):
            self._in_array = True
            self._word += token
        elif token in ("&", "|") and self._redirection and not self._word:
            self._redirection += token
        elif token[0] in " \t\n;&|()<>":
            return self._read_delimiter(token)
        else:
            self._word += token
        return ""

    def _read_delimiter(self, token: str) -> str:
        is_redirection = token[0] in "<>"
        if is_redirection and self._word.isdigit() and not self._in_test:
            self._word = ""  # The number of a file descriptor.
        keyword = self._end_word()

        if self._in_array or self._in_test:
            if token == ")":
                self._in_array = False
        elif is_redirection:
            self._redirection = token
        elif self._ends_command(token):
            self._words = []
            self._redirection = ""
        return keyword

    def _ends_command(self, token: str) -> bool:
        if token == "\n":
            return self._words[:1] != ["case"]  # Its `in` may stand on the next line.
        return token not in " \t"

    def _end_word(self) -> str:
        if not self._word:
            return ""
        word = self._redirection + self._word
        self._word = ""
        self._redirection = ""
        if not self._words:
            if word in LEADING_WORDS or word.startswith("-"):
                return ""
            self._commands.append(self._words)
        self._words.append(word)
        self._in_test = self._words[0] == "[[" and "]]" not in self._words

        match self._words:
            # A new command may follow these with no separator.
            case ["case", _, "in"] | ["esac"] | ["function", _] | ["for", _, "do"]:
                keyword = self._words[0]
                self._words = []
                return keyword
        return ""
