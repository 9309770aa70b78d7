"""Small operations on text that comes from users, models, files and processes."""

import json
import re
from collections.abc import Callable
from typing import Any

JsonObject = dict[str, Any]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace NUL and lone surrogates, which UTF-8 files and model APIs refuse."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def strings_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def clean_json(value: Any) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [clean_json(item) for item in value]
    if isinstance(value, dict):
        return {clean_json(key): clean_json(item) for key, item in value.items()}
    return value


def decode(data: bytes | bytearray) -> str:
    return clean(data.decode("utf-8", "replace"))


def compact_json(value: object) -> str:
    """One line that is always valid UTF-8, with no spaces and no needless escapes."""
    return clean(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def as_text(value: object) -> str:
    """A string as it is, nothing for null, and any other value as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else compact_json(value)


def cut_middle(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters cut …]\n{text[len(text) - half :]}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def folded(key: object) -> str:
    """The same for `event_hooks`, `eventHooks` and `Event-Hooks`."""
    return str(key).lower().replace("_", "").replace("-", "").replace(" ", "")


def split_names(*texts: str) -> list[str]:
    """The names in lists that people write with commas, spaces or both."""
    return [name for text in texts for name in text.replace(",", " ").split()]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def join_lines(*texts: str) -> str:
    """Put each text on a line of its own, leaving out those that are empty."""
    return "\n".join(text for text in texts if text)


def join_paragraphs(*texts: str) -> str:
    """Put a blank line between the texts, leaving out those that are empty."""
    return "\n\n".join(text for text in texts if text)


def fence(label: str, text: str) -> str:
    """Delimiters that the text cannot close, because they hold its own hash."""
    from hashlib import sha256

    tag = f"{label}-{sha256(clean(text).encode()).hexdigest()[:12]}"
    return f"<{tag}>\n{text}\n</{tag}>"
