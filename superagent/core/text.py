"""Small operations on text that comes from users, models, files and processes."""

import json
from collections.abc import Callable
from typing import Any

from superagent.core.lazy_regex import lazy_regex

JsonObject = dict[str, Any]

_UNSTORABLE = lazy_regex("[\x00\ud800-\udfff]")
_COMPACT_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def clean(text: str) -> str:
    """Replace NUL and lone surrogates, which UTF-8 files and model APIs refuse."""
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def strings_in(value: object) -> list[str]:
    """Return the strings at any depth of a JSON value, without its keys."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    if isinstance(value, str):
        return [value]
    return []


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a JSON value in which every string, keys too, is changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return value


def clean_json(value: Any) -> Any:
    return map_strings(value, clean)


def decode(data: bytes | bytearray) -> str:
    return clean(data.decode("utf-8", "replace"))


def compact_json(value: object) -> str:
    """Return one line that is always valid UTF-8, with no spaces and no needless escapes."""
    return clean(_COMPACT_JSON.encode(value))


def as_text(value: object) -> str:
    """Return a string as it is, nothing for null, and any other value as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return compact_json(value)


def cut_middle(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    head = text[:half]
    tail = text[len(text) - half :]
    return f"{head}\n[… {len(text) - 2 * half:,} characters cut …]\n{tail}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def folded(key: object) -> str:
    """Return a key in a form that is the same for `event_hooks`, `eventHooks` and `Event-Hooks`."""
    return str(key).lower().replace("_", "").replace("-", "").replace(" ", "")


def split_names(*texts: str) -> list[str]:
    """Split lists that people write with commas, spaces or both."""
    return [name for text in texts for name in text.replace(",", " ").split()]


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def join_lines(*texts: str) -> str:
    """Put each text on a line of its own, leaving out those that are empty."""
    return "\n".join(text for text in texts if text)


def join_paragraphs(*texts: str) -> str:
    """Put a blank line between the texts, leaving out those that are empty."""
    return "\n\n".join(text for text in texts if text)


def fence(label: str, text: str) -> str:
    """Wrap the text in tags that it cannot close, because they hold its own hash."""
    from hashlib import sha256

    tag = f"{label}-{sha256(clean(text).encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"
