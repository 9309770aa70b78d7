"""Turns what a model server complains of into a cause and a fix, or into a reason to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress

from superagent.core.errors import SuperagentError
from superagent.core.text import clean, one_line
from superagent.model.providers import ModelChoice

_TOO_LONG = re.compile(
    r"context[ _-](length|window|size|limit)|maximum (prompt|model) length|(prompt|input) (is )?too long"
    r"|input token count|exceeded model token limit|range of input length|reduce the length of the messages",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance|credits)|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"(valid|incorrect) api[ _-]key|api[ _-]key (is )?(not valid|invalid)", re.IGNORECASE)
# A server may send these with status 200 or 500, though no retry can help.
_LASTING = re.compile(r"invalid_request|--jinja|template", re.IGNORECASE)


class ModelError(SuperagentError):
    pass


class ContextExceeded(ModelError):
    pass


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def failure_for(choice: ModelChoice, status: int, body: str, headers: Mapping[str, str]) -> Exception:
    """`status` is 200 for an error inside a stream, which may state a status of its own."""
    message, code = _complaint(body)
    if status == 200 and 400 <= code < 600:
        status = code
    if len(choice.api_key) >= 8:
        message = message.replace(choice.api_key, "…")
    said = one_line(clean(message), 300).rstrip(".") or "no reason given"
    cause = f"{choice} {'reported an error' if status == 200 else f'answered {status}'}: {said}."
    if status == 413 or (status != 429 and _TOO_LONG.search(body)):
        return ContextExceeded(f"{cause}\nShorten the conversation with /compact or /clear.")
    if status == 402 or _NO_CREDIT.search(body):
        return ModelError(f"{cause}\nAdd credit to the account, or choose another model with /model.")
    if status in (401, 403) or _BAD_KEY.search(body):
        return ModelError(f"{cause}\n{key_advice(choice)}")
    lasting = status in (200, 500) and not body.lstrip().startswith("<") and _LASTING.search(body)
    passing = (status in (200, 408, 409, 429) or status >= 500) and not lasting
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        return Transient(cause, _retry_after(headers))
    if passing:
        return ModelError(f"{cause}\nIt asks for no retry. Try later, or choose another model with /model.")
    if 300 <= status < 400:
        target = one_line(headers.get("location", "another address"), 200)
        return ModelError(
            f"{choice.base_url} redirects to {target}. If you trust that, make it the base URL."
        )
    if status in (404, 405):
        return ModelError(
            f"{cause}\nCheck the model's name, and that {choice.base_url} is the API's base URL."
        )
    return ModelError(
        f"{cause}\nCheck the model's name and that it can call tools, or change it with /model."
    )


def key_advice(choice: ModelChoice) -> str:
    if choice.preset and choice.preset.key_variable:
        variable, owner = choice.preset.key_variable, choice.preset.name
    else:
        variable, owner = "OPENAI_API_KEY" if choice.provider == "openai" else "", choice.base_url
    setting = f'"{owner}" under "apiKeys" in the settings file'
    place = f"{variable}, or {setting}," if variable else setting
    return f"Set {place} to a valid key."


def _complaint(body: str) -> tuple[str, int]:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return re.sub(r"<[^<>]*>", " ", body[:4000]), 0
    if isinstance(value, list) and value:  # Gemini wraps its errors in a list.
        value = value[0]
    if isinstance(value, dict):
        value = value.get("error") or value
    if not isinstance(value, dict):
        return str(value), 0
    message = str(value.get("message") or value.get("detail") or body)
    # OpenRouter keeps the real reason apart.
    if isinstance(metadata := value.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"
    code = value.get("code")
    return message, code if isinstance(code, int) else 0


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
