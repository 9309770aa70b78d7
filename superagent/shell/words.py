"""Splits a line into words."""

import re

# Blanks, single quotes, double quotes, an escape or plain text.
_WORD_PART = re.compile(r"""(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+|.)""", re.DOTALL)
_APOSTROPHE = re.compile(r"(?<=[^\W_])'(?=[^\W_])")


def split_words(line: str) -> list[str]:
    """Split as a shell would, but expand nothing. An unmatched quote is a plain character."""
    words: list[list[str]] = []
    position, between = 0, True
    while part := _WORD_PART.match(line, position):
        space, single, double, escaped, plain = part.groups()
        # In "it's Bob's" the two apostrophes are no pair.
        apostrophes = single is not None and all(
            _APOSTROPHE.match(line, at) for at in (position, part.end() - 1)
        )
        if apostrophes and " " in single:
            piece, position = "'", position + 1
        else:
            unescaped = double and re.sub(r'\\(["\\$`])', r"\1", double)
            piece, position = single or unescaped or escaped or plain or "", part.end()
        if not space:
            if between:
                words.append([])
            words[-1].append(piece)
        between = bool(space)
    return ["".join(pieces) for pieces in words]
