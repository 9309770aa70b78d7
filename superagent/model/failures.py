"""Turns a model server's error into a cause and a fix, or into a reason to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import clean, one_line
from superagent.model.providers import AZURE_KEY_VARIABLE, ModelChoice, is_azure

IN_STREAM = 200  # The status of an error that arrives inside a stream.

# Servers share no error codes, so these match the wording that each is known to use.
_TOO_LONG = lazy_regex(
    r"context[ _-](length|window|size|limit)"
    r"|maximum (prompt|model) length"
    r"|(prompt|input) (is )?too long"
    r"|input token count"
    r"|exceeded model token limit"
    r"|range of input length"
    r"|reduce the length of the messages",
    re.IGNORECASE,
)
_NO_CREDIT = lazy_regex(r"insufficient[ _](quota|balance|credits)|credit balance", re.IGNORECASE)
# Waiting a minute does not help with these, whatever wait the server names.
_DAILY_QUOTA = lazy_regex(r"per[ _-]?day|daily (quota|limit)", re.IGNORECASE)
_SPEND_LIMIT = lazy_regex(
    r"spend(ing)?[ _](limit|cap)|api usage (limit|threshold)|billing[ _]hard[ _]limit"
    r"|budget (has been )?exceeded|key limit exceeded",
    re.IGNORECASE,
)
_WAIT_IN_BODY = lazy_regex(
    r'(?:(?:retry|try again) (?:in|after)|"retryDelay":) ?"?((?:[0-9.]{1,16} ?(?:ms|h|m|s)[a-z]* ?){1,3})',
    re.IGNORECASE,
)
_DURATION = lazy_regex(r"(\d+(?:\.\d+)?) ?(ms|milli|h|m|s)", re.IGNORECASE)
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_BAD_KEY = lazy_regex(r"(valid|incorrect) api[ _-]key|api[ _-]key (is )?(not valid|invalid)", re.IGNORECASE)
# A server may send these with status 200 or 500, though no retry can help.
_PERMANENT = lazy_regex(
    r"invalid_request|invalid_prompt|bio_policy|policy_violation"
    r"|--jinja|template|image input is not supported",
    re.IGNORECASE,
)
_HTML_TAG = lazy_regex(r"<[^<>]*>")


class ModelError(SuperagentError):
    """A failure that another attempt would meet again."""


class ContextExceeded(ModelError):
    """The request is too long for the model."""


class RequestRejected(ModelError):
    """The server refused something in the request. Its complaint may tell what to send instead."""

    def __init__(self, text: str, complaint: str) -> None:
        super().__init__(text)
        self.complaint = complaint


class TransientError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class OptionsChanged(Exception):
    """The server refused an option and the protocol has changed it, so the request can go again at once."""

    def __init__(self, warning: str = "") -> None:
        super().__init__(warning)
        self.warning = warning


class ErrorBody(NamedTuple):
    message: str
    code: int = 0


def classify_http_error(choice: ModelChoice, status: int, body: str, headers: Mapping[str, str]) -> Exception:
    """Return a ModelError or a TransientError, by the rules that all protocols share."""
    error = parse_error_body(body)
    if status == IN_STREAM and 400 <= error.code < 600:
        status = error.code
    cause = _describe(choice, status, error.message)

    if status == 413 or (status != 429 and _TOO_LONG.search(body)):
        return ContextExceeded(f"{cause}\nShorten the conversation with /compact or /clear.")
    if status == 402 or _NO_CREDIT.search(body):
        return ModelError(f"{cause}\nAdd credit to the account, or choose another model with /model.")
    if _SPEND_LIMIT.search(body):
        return ModelError(f"{cause}\nRaise the account's spend limit, or choose another model with /model.")
    if status == 429 and _DAILY_QUOTA.search(body):
        return ModelError(
            f"{cause}\nThe daily quota is used up. Wait for it to reset, or choose another model with /model."
        )
    if status in (401, 403) or _BAD_KEY.search(body):
        return ModelError(f"{cause}\n{key_advice(choice)}")

    should_retry = headers.get("x-should-retry")
    is_transient = _is_transient(status, body)
    if is_transient and should_retry == "false":
        return ModelError(f"{cause}\nIt asks for no retry. Try later, or choose another model with /model.")
    if is_transient or should_retry == "true":
        wait = _retry_after(headers)
        if wait is None:
            wait = _wait_in_body(body)
        return TransientError(cause, wait)

    if 300 <= status < 400:
        target = one_line(headers.get("location", "another address"), 200)
        return ModelError(
            f"{choice.base_url} redirects to {target}. If you trust that, make it the base URL."
        )
    advice = "Check the model's name and that it can call tools, or change it with /model."
    if status in (404, 405):
        advice = f"Check the model's name, that {choice.base_url} is the API's base URL, and --api."
    return RequestRejected(f"{cause}\n{advice}", complaint=_without_secrets(choice, error.message))


def content_filter_error(choice: ModelChoice) -> ModelError:
    return ModelError(f"The content filter of {choice} stopped the answer. Reword the prompt, or use /model.")


def key_advice(choice: ModelChoice) -> str:
    """Tell the user where this model's key belongs."""
    variable = ""
    owner = choice.base_url
    if choice.preset and choice.preset.key_variable:
        variable = choice.preset.key_variable
        owner = choice.preset.name
    elif is_azure(choice.base_url):
        variable = AZURE_KEY_VARIABLE
    elif choice.provider == "openai":
        variable = "OPENAI_API_KEY"
    elif choice.provider == "anthropic":
        variable = "ANTHROPIC_API_KEY"

    setting = f'"{owner}" under "apiKeys" in the settings file'
    if variable:
        return f"Set {variable}, or {setting}, to a valid key."
    return f"Set {setting} to a valid key."


def parse_error_body(body: str) -> ErrorBody:
    """Find the server's own message and status code, in any of the shapes that servers use."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return ErrorBody(_HTML_TAG.sub(" ", body[:4000]))
    if isinstance(value, list) and value:  # Gemini wraps its errors in a list.
        value = value[0]
    if isinstance(value, dict):
        value = value.get("error") or value
    if not isinstance(value, dict):
        return ErrorBody(str(value))

    message = str(value.get("message") or value.get("detail") or body)
    metadata = value.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter keeps the real reason apart.
        message += f": {metadata['raw']}"
    parameter = value.get("param")
    if isinstance(parameter, str) and parameter not in message:
        message = f"{message.rstrip('.')} ({parameter})"
    code = value.get("code")
    if isinstance(code, int):
        return ErrorBody(message, code)
    return ErrorBody(message)


def _without_secrets(choice: ModelChoice, message: str) -> str:
    secrets = [choice.api_key, *(value for _, value in choice.headers)]
    for secret in secrets:
        if len(secret) >= 8:  # A shorter key is a placeholder, and may be an ordinary word.
            message = message.replace(secret, "…")
    return one_line(clean(message), 300)


def _describe(choice: ModelChoice, status: int, message: str) -> str:
    reason = _without_secrets(choice, message).rstrip(".") or "no reason given"
    if status == IN_STREAM:
        return f"{choice} reported an error: {reason}."
    return f"{choice} answered {status}: {reason}."


def _is_transient(status: int, body: str) -> bool:
    is_html = body.lstrip().startswith("<")
    if status in (IN_STREAM, 500) and not is_html and _PERMANENT.search(body):
        return False
    return status in (IN_STREAM, 408, 409, 429) or status >= 500


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _wait_in_body(body: str) -> float | None:
    """Read a wait such as "retry in 48s" or "try again in 1m26.4s"."""
    told = _WAIT_IN_BODY.search(body)
    if not told:
        return None
    return sum(float(number) * _SECONDS_IN[unit.lower()] for number, unit in _DURATION.findall(told[1]))
