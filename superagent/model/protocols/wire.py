"""What the protocols share in writing requests and reading responses."""

import json
from typing import Any

from superagent.core.messages import Image
from superagent.core.text import JsonObject, clean, clean_json, compact_json, one_line
from superagent.documents import is_too_deep
from superagent.model.failures import ModelError, TransientError
from superagent.model.protocols.base import ServerEvent
from superagent.model.providers import ModelChoice

EMPTY = "(empty)"  # Servers refuse a message with no text.
CACHE_MARKER = {"cache_control": {"type": "ephemeral"}}


def encode_json(value: object) -> bytes:
    text = compact_json(value)
    if "\\u0000" in text:  # JSON can hold a NUL, but servers refuse it.
        text = compact_json(clean_json(value))
    return text.encode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def chat_image_url(item: JsonObject) -> str:
    """Return the URL in a Chat Completions `image_url` item, which is the form that hooks give."""
    value = item.get("image_url")
    return as_string(value) or as_string(as_object(value).get("url"))


def parse_event(event: ServerEvent, choice: ModelChoice, api_name: str) -> JsonObject:
    """Return an event's JSON object, or raise the error that says why there is none."""
    try:
        value = json.loads(event.data)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict) and not is_too_deep(value):
        return value
    if event.is_whole_body:
        raise wrong_api_error(choice, api_name)
    raise TransientError(f"{choice} sent a broken chunk: {one_line(event.data, 80)}.")


def wrong_api_error(choice: ModelChoice, api_name: str) -> ModelError:
    return ModelError(
        f"{choice.base_url} did not answer as a {api_name} API. "
        "Check --api, and the base URL: most end in /v1."
    )


def repair_text(text: str) -> str:
    """Join surrogate pairs that came in two chunks, then clean."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return clean(text)


def arguments_text(arguments: object) -> str:
    if arguments is None:
        return ""
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments)


# A server may send any type in any field. These treat a value of the wrong type as absent.


def as_object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[JsonObject]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_integer(value: Any) -> int | None:
    return value if isinstance(value, int) else None
