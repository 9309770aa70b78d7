"""Turns `{placeholder}` in a shell line into a quoted variable, so that no shell parses its value."""

import re
from collections.abc import Collection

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
    "${": "}",
}
_ARITHMETIC = ("$((", "((", "$[")


class UnsafePlace(Exception):
    pass


def variable(placeholder: str) -> str:
    return f"HOOK_{placeholder.upper()}"


def bind(line: str, names: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """The new line, and the placeholders that it uses."""
    scanner = _Scanner({f"{{{name}}}": name for name in names})
    return scanner.scan(line), tuple(scanner.used)


class _Scanner:
    def __init__(self, placeholders: dict[str, str]) -> None:
        self._placeholders = placeholders
        self.used: dict[str, None] = {}

    def scan(self, line: str, outermost: str = "") -> str:
        """`outermost` is "<<" for the body of a here-document."""
        opened, heredocs, pieces, position = [outermost], list[str](), [], 0
        while match := _TOKEN.match(line, position):
            token, start, position, inside = match[0], match.start(), match.end(), opened[-1]
            is_code = inside in ("", "$(", "(", "`")
            if token in self._placeholders:
                token = self._reference(self._placeholders[token], opened)
            elif inside in ("'", "$'") and token in ("'", "$'"):
                opened.pop()
            elif token == "\\" and inside != "'":
                token, position = self._escape(line, position, is_code)
            elif inside in ("'", "$'"):
                pass
            elif token == "))" and inside not in _ARITHMETIC:
                token, position = ")", start + 1
                del opened[len(opened) - (inside in ("$(", "(")) :]
            elif token == _CLOSERS.get(inside):
                opened.pop()
            elif token in _CLOSERS and _opens(token, opened):
                opened.append(token)
            elif token == "#" and is_code and line[start - 1 : start] in " \t\n;&|(":
                token = line[start:].partition("\n")[0]
                position = start + len(token)
            elif token in ("<<", "<<-") and is_code and (word := _HEREDOC_WORD.match(line, position)):
                heredocs.append(word[1])
            elif token == "\n" and is_code:
                while heredocs:
                    body, position = self._heredoc(line, position, heredocs.pop(0))
                    token += body
            pieces.append(token)
        return "".join(pieces)

    def _reference(self, name: str, opened: list[str]) -> str:
        self.used[name] = None
        value, inside = variable(name), opened[-1]
        if any(each in _ARITHMETIC for each in opened):
            if name != "message_length":
                raise UnsafePlace(f"arithmetic would evaluate {{{name}}}. Move it out of the parentheses.")
            return f"${{{value}}}"
        if inside in ("'", "$'"):
            return f'\'"${value}"{inside}'
        # The last form is quoted both inside and outside double quotes.
        return f"${{{value}}}" if inside == "<<" else f'${{{value}+"${value}"}}'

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


def _opens(token: str, opened: list[str]) -> bool:
    inside = next(each for each in reversed(opened) if each != "${")
    if inside in ('"', "<<"):
        return token in ("`", "$(", "$((", "$[", "${") or (token == '"' and opened[-1] == "${")
    return True
