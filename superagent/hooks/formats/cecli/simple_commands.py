"""Splits shell code into simple commands, and finds the words that bash itself would evaluate."""

import re
from collections.abc import Iterator
from itertools import dropwhile

MARK = "\0"  # In a word, it stands on both sides of a placeholder's name.

Command = list[str]

_LEADING = ("!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "builtin", "command")
_DECLARING = ("declare", "typeset", "local", "export", "readonly")
_COMPARING = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_OWN_INTEGERS = ("RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD")
_NAMING_OPTIONS = {"[[": "-v", "[": "-v", "test": "-v", "printf": "-v", "wait": "-p"}
_ASSIGNMENT = re.compile(r"(\w+)(?:\[|\+?=)")
# The `i` of `name[i]=…` and of `name=([i]=…)`.
_SUBSCRIPT = re.compile(r"^(?:\w+\+?=\(|\w*)\[((?:(?!\]\+?=)[\s\S])*)\]\+?=", re.MULTILINE)


class Splitter:
    """Reads one level of code. A command substitution has its own, as its output is another value."""

    def __init__(self, commands: list[Command]) -> None:
        self._commands = commands
        self._words: Command = []
        self._word = self._redirection = ""
        self._in_array = self._in_test = False

    def add(self, text: str) -> None:
        self._word += text

    def read(self, token: str) -> str:
        """Takes a token outside quotes. Gives "case" or "esac" where one has just begun or ended."""
        if token == "(" and re.fullmatch(r"\w+\+?=", self._word):
            self._in_array = True
        elif token in ("&", "|") and self._redirection and not self._word:
            self._redirection += token
            return ""
        elif token[0] in " \t\n;&|()<>":
            return self._part(token)
        self.add(token)
        return ""

    def _part(self, token: str) -> str:
        if token[0] in "<>" and self._word.isdigit() and not self._in_test:
            self._word = ""
        keyword = self._end_word()
        if self._in_array or self._in_test:
            self._in_array = self._in_array and token != ")"
        elif token[0] in "<>":
            self._redirection = token
        elif token not in " \t" and not (token == "\n" and self._words[:1] == ["case"]):
            self._words, self._redirection = [], ""
        return keyword

    def _end_word(self) -> str:
        if not self._word:
            return ""
        word, self._word, self._redirection = self._redirection + self._word, "", ""
        if not self._words:
            if word in _LEADING or word.startswith("-"):
                return ""
            self._commands.append(self._words)
        self._words.append(word)
        self._in_test = self._words[0] == "[[" and "]]" not in self._words
        match self._words:
            case ["case", _, "in"] | ["esac"] | ["function", _] | ["for", _, "do"]:
                keyword, self._words = self._words[0], []
                return keyword
        return ""


def evaluated(commands: list[Command]) -> Iterator[tuple[str, str]]:
    """Each placeholder that bash would take for arithmetic or for a name, with the way out."""
    plain = [[re.sub(r"""["'\\]""", "", word).replace("\n", " ") for word in each] for each in commands]
    special = {*_OWN_INTEGERS, *(name for words in plain for name in _with_attributes(words))}
    for words in plain:
        for text, advice in _evaluated_texts(words, special):
            if MARK in text:
                yield text.split(MARK)[1], advice


def _program_and_arguments(words: Command) -> Command:
    own = [word for word in words if words[0] == "[[" or not word.startswith(("<", ">"))]
    return [*dropwhile(lambda word: word in _LEADING or _ASSIGNMENT.match(word), own)] or [""]


def _with_attributes(words: Command, letters: str = "in") -> list[str]:
    """The variables that this command declares as integers or as references."""
    program, *arguments = _program_and_arguments(words)
    if program in _DECLARING and any(re.match(rf"-\w*[{letters}]", word) for word in arguments):
        return [name[0] for word in arguments if (name := re.match(r"\w+", word))]
    return []


def _evaluated_texts(words: Command, special: set[str]) -> Iterator[tuple[str, str]]:
    program, *arguments = _program_and_arguments(words)
    assigned = {name[1]: word for word in words if (name := _ASSIGNMENT.match(word))}
    as_name = "It cannot be a variable's name."
    as_value = "Give it to a variable that is no integer, array or reference."
    for before, word, after in zip([program, *arguments], arguments, [*arguments[1:], ""], strict=False):
        if program == "[[" and (before in _COMPARING or after in _COMPARING):
            yield word, "Compare it in single brackets."
        if program == "let":
            yield word, "Use expr, not let."
        is_read_into = program == "read" and not re.fullmatch(r"-\w*[dinNptu]", before)
        if program == "unset" or is_read_into or before == _NAMING_OPTIONS.get(program):
            yield word, as_name
        if program in _DECLARING:
            yield word.partition("=")[0], as_name
            if _with_attributes(words, "aA") and "=(" not in word:
                yield word, as_value
    if program in _DECLARING or _ASSIGNMENT.match(words[0]):
        for subscript in _SUBSCRIPT.findall("\n".join(words)):
            yield subscript, "It cannot be an array's subscript."
        for each in special.intersection(assigned):
            yield " ".join(words) if "=(" in assigned[each] else assigned[each], as_value
    if program in ("read", "for", "printf", "mapfile", "readarray") and special.intersection(arguments):
        yield " ".join(words), as_value
    for word in words:
        if word.startswith(">&"):  # Bash expands that word twice.
            yield word, "Redirect with > or &>."
