"""What a model answers, whatever the protocol, and the checks on the calls that it makes."""

import json
import re
from dataclasses import dataclass

from superagent.core.messages import Message, ToolCall
from superagent.core.text import JsonObject, clean_json, compact_json, one_line
from superagent.documents import MAX_DEPTH, is_too_deep

CUT_OFF = "The arguments were cut off at the output limit, so the call was not run. Send it in smaller parts."
_TOO_DEEP = f"The arguments nest over {MAX_DEPTH} levels deep, so the call was not run. Flatten them."


@dataclass(frozen=True)
class RequestedCall:
    """A call that the model wants made, with its name as given and its arguments parsed."""

    id: str
    name: str
    args: JsonObject
    problem: str = ""  # Why it must not be run.

    def for_history(self, provider_fields: JsonObject) -> ToolCall:
        """Return a form that every server accepts, since a rejected one would fail all later requests."""
        name = re.sub(r"[^A-Za-z0-9_-]", "_", self.name[:64]) or "unnamed"
        return ToolCall(self.id, name, compact_json(self.args), provider_fields)


@dataclass(frozen=True)
class ModelResponse:
    message: Message  # For the history.
    calls: tuple[RequestedCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False  # It reached the output limit.

    @property
    def text(self) -> str:
        return self.message.text


def parse_arguments(text: str) -> tuple[JsonObject, str]:
    """Return a call's arguments, and the problem with them. With a problem, the arguments are empty."""
    try:
        value = json.loads(text.strip() or "{}", strict=False)
        if isinstance(value, str) and value.startswith("{"):  # Encoded twice.
            value = json.loads(value, strict=False)
        if is_too_deep(value):
            return {}, _TOO_DEEP
        json.dumps(value, allow_nan=False)  # Python reads NaN and infinities, which are not JSON.
    except RecursionError:
        return {}, _TOO_DEEP
    except ValueError as error:
        return {}, f"The arguments are not valid JSON ({error}): {one_line(text, 200)}\nSend the call again."
    if value is None:
        return {}, ""
    if not isinstance(value, dict):
        return {}, f"The arguments must be a JSON object, not {one_line(text, 200)}. Send the call again."
    return clean_json(value), ""
