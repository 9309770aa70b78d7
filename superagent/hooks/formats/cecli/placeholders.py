"""Turns `{placeholder}` in a shell line into a quoted variable, so that no shell parses its value."""

import re
from collections.abc import Collection

from superagent.hooks.formats.cecli.simple_commands import MARK, Command, Splitter, evaluated

_TOKEN = re.compile(r"""\{\w+\}|\$?\(\(|\$[({['$]|<<<|<<-?|\)\)|.""", re.DOTALL)
_HEREDOC_WORD = re.compile(r"""[ \t]*((?:[^\s;&|<>()'"]|'[^']*'|"[^"]*")+)""")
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
_ARITHMETIC = ("$((", "((", "$[", "[")
_SUBSTITUTIONS = ("$(", "`")
_CODE = ("", "(", "case", *_SUBSTITUTIONS)
_NUMBER = "message_length"


class UnsafePlace(Exception):
    pass


def variable(placeholder: str) -> str:
    return f"HOOK_{placeholder.upper()}"


def bind(line: str, names: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """The new line, and the placeholders that it uses."""
    scanner = _Scanner({f"{{{name}}}": name for name in names})
    bound = scanner.scan(line)
    for name, advice in evaluated(scanner.commands):
        raise UnsafePlace(f"bash would evaluate {{{name}}} there, and run what it holds. {advice}")
    return bound, tuple(scanner.used)


class _Scanner:
    def __init__(self, placeholders: dict[str, str]) -> None:
        self._placeholders = placeholders
        self.used: dict[str, None] = {}
        self.commands: list[Command] = []

    def scan(self, line: str, outermost: str = "") -> str:
        """`outermost` is "<<" for the body of a here-document."""
        opened, heredocs, pieces, position = [outermost], list[str](), [], 0
        splitters = [Splitter([] if outermost else self.commands)]
        expansions: list[int] = []  # Where each `${` that is still open ends.
        while match := _TOKEN.match(line, position):
            token, start, position = match[0], match.start(), match.end()
            is_code = opened[-1] in _CODE
            is_comment = is_code and token == "#" and line[start - 1 : start] in " \t\n;&|("
            if not is_comment and not line.startswith("\\\n", start):
                self._split(token + line[position : position + (token == "\\")], splitters[-1], opened)
            inside = opened[-1]
            if token in self._placeholders:
                heads = [line[each:start] for each in expansions]
                token = self._reference(self._placeholders[token], opened, heads)
            elif inside in ("'", "$'") and token in ("'", "$'"):
                opened.pop()
            elif token == "\\" and inside != "'":
                token, position = self._escape(line, position, is_code)
            elif inside in ("'", "$'"):
                pass
            elif token == "))" and inside not in _ARITHMETIC:
                token, position = ")", start + 1
                if inside in ("$(", "("):
                    opened.pop()
            elif token == _CLOSERS.get(inside):
                opened.pop()
            elif token in _CLOSERS and _opens(token, opened):
                opened.append(token)
            elif is_comment:
                token = line[start:].partition("\n")[0]
                position = start + len(token)
            elif token in ("<<", "<<-") and is_code and (word := _HEREDOC_WORD.match(line, position)):
                heredocs.append(word[1])
            elif token == "\n" and is_code:
                while heredocs:
                    body, position = self._heredoc(line, position, heredocs.pop(0))
                    token += body
            pieces.append(token)
            splitters = [*splitters, Splitter(self.commands)][: 1 + sum(map(opened.count, _SUBSTITUTIONS))]
            expansions = [*expansions, position][: opened.count("${")]
        splitters[-1].read(";")
        return "".join(pieces)

    def _split(self, token: str, splitter: Splitter, opened: list[str]) -> None:
        """Follows `case` too, as the `)` after a pattern closes nothing."""
        if name := self._placeholders.get(token):
            splitter.add("0" if name == _NUMBER else f"{MARK}{name}{MARK}")
        elif opened[-1] not in _CODE or any(each in _ARITHMETIC for each in opened):
            splitter.add(token)
        else:
            keyword = splitter.read(";" if token == "`" and "`" in opened else token)
            if keyword == "case":
                opened.append(keyword)
            elif keyword == "esac" and opened[-1] == "case":
                opened.pop()

    def _reference(self, name: str, opened: list[str], expansions: list[str]) -> str:
        self.used[name] = None
        value, inside = variable(name), opened[-1]
        is_arithmetic = any(each in _ARITHMETIC for each in opened) or any(map(_awaits_number, expansions))
        if is_arithmetic and name != _NUMBER:
            raise UnsafePlace(f"arithmetic would evaluate {{{name}}}. Only {{{_NUMBER}}} may stand there.")
        if inside in ("'", "$'"):
            return f'\'"${value}"{inside}'
        # The last form is quoted both inside and outside double quotes.
        return f"${{{value}}}" if inside == "<<" or is_arithmetic else f'${{{value}+"${value}"}}'

    def _escape(self, line: str, position: int, is_code: bool) -> tuple[str, int]:
        if not is_code and line.startswith(tuple(self._placeholders), position):
            return "\\\\", position  # Before a brace it was a plain backslash, and must stay one.
        return line[position - 1 : position + 1], position + 1

    def _heredoc(self, line: str, position: int, word: str) -> tuple[str, int]:
        delimiter = re.sub(r"""['"\\]""", "", word)
        end = re.compile(rf"^\t*{re.escape(delimiter)}$\n?|\Z", re.MULTILINE).search(line, position)
        assert end
        body = line[position : end.start()]
        if delimiter == word:
            return self.scan(body, "<<") + end[0], end.end()
        if found := next((each for each in self._placeholders if each in body), None):
            raise UnsafePlace(f"{found} cannot be filled in a quoted here-document. Remove the quotes.")
        return body + end[0], end.end()


def _awaits_number(head: str) -> bool:
    """Whether a subscript, an offset or a length follows `${` and this text."""
    rest, depth = re.sub(r"^[#!]?(?:\w+|[@*])", "", head), 0
    while rest and (depth or rest[0] == "["):
        rest, depth = rest[1:], depth + (rest[0] == "[") - (rest[0] == "]")
    return depth > 0 or bool(re.match(r":(?![-=?+])", rest))


def _opens(token: str, opened: list[str]) -> bool:
    if token == "[":
        return opened[-1] in ("$[", "[")
    inside = next(each for each in reversed(opened) if each != "${")
    if inside in ('"', "<<"):
        return token in ("`", "$(", "$((", "$[", "${") or (token == '"' and opened[-1] == "${")
    return True
