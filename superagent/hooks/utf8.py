"""Hooks read and write UTF-8, whatever the user's locale."""

import os
import re
import sys
from collections.abc import Mapping

HOST_USES_UTF8 = sys.getfilesystemencoding() == "utf-8"

_UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
_NAMES_UTF8 = re.compile(r"utf-?8", re.IGNORECASE)


def with_utf8_locale(inherited: Mapping[str, str]) -> dict[str, str]:
    """Return the variables without those that make a program take its streams for another encoding."""
    env = dict(inherited)
    env.pop("PYTHONIOENCODING", None)
    locale = env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG", "")
    if _NAMES_UTF8.search(locale):
        return env
    # The other categories go too, or dates and messages would come in the old encoding.
    env = {name: value for name, value in env.items() if not name.startswith("LC_")}
    env["LANG"] = _UTF8_LOCALE
    return env


def as_utf8(text: str) -> str:
    """Return the string that reaches a process as this text in UTF-8, as an argument or in a variable."""
    if HOST_USES_UTF8:
        return text
    return os.fsdecode(text.encode(errors="surrogateescape"))
