"""Turns `{placeholder}` in a shell line into a quoted variable, so that no shell parses its value.

`shell.parse` cannot serve here. This has to copy the line exactly, and to know which quotes, arithmetic and
expansions are open at each placeholder.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from superagent.shell.template.evaluation import find_evaluated_placeholder
from superagent.shell.template.splitter import MARK, Command, Splitter

_TOKEN = re.compile(
    r"""
      \{\w+\}              # Perhaps a placeholder.
    | \$?\(\( | \)\)       # Arithmetic.
    | \$[({['$]            # $( ${ $[ $' and $$.
    | <<< | <<-?
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_HERE_DOCUMENT_WORD = re.compile(r"""[ \t]*((?:[^\s;&|<>()'"]|'[^']*'|"[^"]*")+)""")
_PARAMETER_NAME = re.compile(r"^[#!]?(?:\w+|[@*])")
_OFFSET = re.compile(r":(?![-=?+])")

# A context is named by the token that opens it. These two have no such token.
_TOP_LEVEL = ""
_HERE_DOCUMENT = "<<"
_CLOSERS = {
    "'": "'",
    "$'": "'",
    '"': '"',
    "`": "`",
    "$(": ")",
    "(": ")",
    "$((": "))",
    "((": "))",
    "$[": "]",
    "[": "]",
    "${": "}",
}
_SINGLE_QUOTES = ("'", "$'")
_ARITHMETIC = ("$((", "((", "$[", "[")
_SUBSTITUTIONS = ("$(", "`")
_CODE = (_TOP_LEVEL, "(", "case", *_SUBSTITUTIONS)


class UnsafePlace(Exception):
    """A placeholder stands where no quoting would keep its value from being run."""


@dataclass
class _Template:
    """What the rewriters of a line and of its here-documents share."""

    variables: Mapping[str, str]
    number: str
    used: list[str] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)


def bind_placeholders(line: str, variables: Mapping[str, str], *, number: str) -> tuple[str, tuple[str, ...]]:
    """Return the rewritten line, and the names of the placeholders that it uses. Raises UnsafePlace.

    `variables` gives the variable for each placeholder's name. The placeholder named `number` always holds
    a number, so it may stand where bash evaluates it.
    """
    template = _Template(variables, number)
    rewritten = _Rewriter(line, template, _TOP_LEVEL).rewrite()
    evaluated = find_evaluated_placeholder(template.commands)
    if evaluated:
        raise UnsafePlace(
            f"bash would evaluate {{{evaluated.name}}} there, and run what it holds. {evaluated.advice}"
        )
    return rewritten, tuple(dict.fromkeys(template.used))


class _Rewriter:
    def __init__(self, text: str, template: _Template, context: str) -> None:
        self._text = text
        self._template = template
        self._placeholders = {f"{{{name}}}": name for name in template.variables}
        self._position = 0
        self._contexts = [context]  # Those that are open, the innermost last.
        self._expansion_starts: list[int] = []  # Where the inside of each open `${` begins.
        self._here_document_words: list[str] = []  # Their bodies begin after the next newline.
        if context == _HERE_DOCUMENT:
            self._splitters = [Splitter([])]  # Only the substitutions in its text are commands.
        else:
            self._splitters = [Splitter(template.commands)]

    def rewrite(self) -> str:
        pieces = []
        while match := _TOKEN.match(self._text, self._position):
            self._position = match.end()
            if self._starts_comment(match.start()):
                pieces.append(self._read_comment(match.start()))
            else:
                self._split(match[0])
                pieces.append(self._rewrite_token(match[0], match.start()))
        self._splitters[-1].read(";")
        return "".join(pieces)

    @property
    def _context(self) -> str:
        return self._contexts[-1]

    def _in_arithmetic(self) -> bool:
        return any(context in _ARITHMETIC for context in self._contexts)

    def _open(self, context: str) -> None:
        self._contexts.append(context)
        if context in _SUBSTITUTIONS:
            self._splitters.append(Splitter(self._template.commands))
        elif context == "${":
            self._expansion_starts.append(self._position)

    def _close(self) -> None:
        context = self._contexts.pop()
        if context in _SUBSTITUTIONS:
            self._splitters.pop()
        elif context == "${":
            self._expansion_starts.pop()

    def _starts_comment(self, start: int) -> bool:
        if self._context not in _CODE or self._text[start] != "#":
            return False
        return start == 0 or self._text[start - 1] in " \t\n;&|("

    def _read_comment(self, start: int) -> str:
        comment = self._text[start:].partition("\n")[0]
        self._position = start + len(comment)
        return comment

    def _split(self, token: str) -> None:
        """Hand the token to the splitter. Follow `case` too, as the `)` after a pattern closes nothing."""
        if token == "\\":
            token += self._text[self._position : self._position + 1]
        if token == "\\\n":
            return

        splitter = self._splitters[-1]
        name = self._placeholders.get(token)
        if name == self._template.number:
            splitter.add_text("0")
        elif name:
            splitter.add_text(f"{MARK}{name}{MARK}")
        elif self._context not in _CODE or self._in_arithmetic():
            splitter.add_text(token)
        else:
            if token == "`" and "`" in self._contexts:
                token = ";"  # The closing backtick ends a command.
            keyword = splitter.read(token)
            if keyword == "case":
                self._open("case")
            elif keyword == "esac" and self._context == "case":
                self._close()

    def _rewrite_token(self, token: str, start: int) -> str:
        """Return the text that takes the token's place, and note what the token opens or closes."""
        context = self._context
        if token in self._placeholders:
            return self._reference(self._placeholders[token], start)
        if token == "\\" and context != "'":
            return self._read_escape()
        if context in _SINGLE_QUOTES:
            if token in _SINGLE_QUOTES:
                self._close()
            return token

        if token == "))" and context not in _ARITHMETIC:
            token = ")"  # The second one is read next.
            self._position = start + 1
        if token == _CLOSERS.get(context):
            self._close()
        elif token in _CLOSERS and self._can_open(token):
            self._open(token)
        elif token in ("<<", "<<-") and context in _CODE:
            word = _HERE_DOCUMENT_WORD.match(self._text, self._position)
            if word:
                self._here_document_words.append(word[1])
        elif token == "\n" and context in _CODE:
            while self._here_document_words:
                token += self._read_here_document(self._here_document_words.pop(0))
        return token

    def _can_open(self, token: str) -> bool:
        if token == "[":
            return self._context in ("$[", "[")
        quoting = [context for context in self._contexts if context != "${"][-1]
        if quoting not in ('"', _HERE_DOCUMENT):
            return True
        if token == '"':
            return self._context == "${"
        return token in ("`", "$(", "$((", "$[", "${")

    def _reference(self, name: str, start: int) -> str:
        """Return the text that expands to the placeholder's value as one word, in the current context."""
        self._template.used.append(name)
        variable = self._template.variables[name]
        number = self._template.number

        expansions = [self._text[begin:start] for begin in self._expansion_starts]
        is_arithmetic = self._in_arithmetic() or any(_expects_number(text) for text in expansions)
        if is_arithmetic and name != number:
            raise UnsafePlace(f"arithmetic would evaluate {{{name}}}. Only {{{number}}} may stand there.")
        if self._context in _SINGLE_QUOTES:
            return f'\'"${variable}"{self._context}'  # Close the quotes, and open them again.
        if self._context == _HERE_DOCUMENT or is_arithmetic:
            return f"${{{variable}}}"
        return f'${{{variable}+"${variable}"}}'  # This form is quoted both inside and outside double quotes.

    def _read_escape(self) -> str:
        before_placeholder = self._text.startswith(tuple(self._placeholders), self._position)
        if before_placeholder and self._context not in _CODE:
            return "\\\\"  # Before a brace it was a plain backslash, and must stay one.
        escaped = self._text[self._position : self._position + 1]
        self._position += 1
        return "\\" + escaped

    def _read_here_document(self, word: str) -> str:
        delimiter = re.sub(r"""['"\\]""", "", word)
        last_line = re.compile(rf"^\t*{re.escape(delimiter)}$\n?|\Z", re.MULTILINE)
        end = last_line.search(self._text, self._position)
        assert end
        body = self._text[self._position : end.start()]
        self._position = end.end()

        if delimiter == word:
            return _Rewriter(body, self._template, _HERE_DOCUMENT).rewrite() + end[0]
        for placeholder in self._placeholders:
            if placeholder in body:
                raise UnsafePlace(
                    f"{placeholder} cannot be filled in a quoted here-document. Remove the quotes."
                )
        return body + end[0]


def _expects_number(expansion: str) -> bool:
    """Return whether a subscript, an offset or a length comes next, after `${` and this text."""
    rest = _PARAMETER_NAME.sub("", expansion)
    open_brackets = 0
    for index, character in enumerate(rest):
        if character == "[":
            open_brackets += 1
        elif open_brackets == 0:
            return _OFFSET.match(rest, index) is not None
        elif character == "]":
            open_brackets -= 1
    return open_brackets > 0
