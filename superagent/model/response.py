"""What a model answers, whatever the protocol, and the checks on the calls that it makes."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import field

from superagent.core.frozen import frozen
from superagent.core.messages import Message, ToolCall
from superagent.core.text import JsonObject, clean, clean_json, compact_json, one_line
from superagent.documents import MAX_DEPTH, is_too_deep
from superagent.model.usage import Usage

CUT_OFF = "The arguments were cut off at the output limit, so the call was not run. Send it in smaller parts."
_TOO_DEEP = f"The arguments nest over {MAX_DEPTH} levels deep, so the call was not run. Flatten them."


@frozen
class RequestedCall:
    """A call that the model wants made, with its name as given and its arguments parsed."""

    id: str
    name: str
    args: JsonObject
    problem: str = ""  # Why it must not be run.

    def for_history(self, provider_fields: JsonObject) -> ToolCall:
        """Return a form that every server accepts, since a rejected one would fail all later requests."""
        return ToolCall(self.id, sendable_name(self.name), compact_json(self.args), provider_fields)


@frozen
class ModelResponse:
    message: Message  # For the history.
    calls: tuple[RequestedCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    truncated: bool = False  # It reached the output limit.
    paused: bool = False  # The server wants the response sent back, and then goes on with it.

    @property
    def input_tokens(self) -> int:
        return self.usage.input

    @property
    def output_tokens(self) -> int:
        return self.usage.output

    @property
    def text(self) -> str:
        return self.message.text


def sendable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"


def requested_call(
    call_id: str, name: str, arguments: str, earlier: Sequence[RequestedCall], *, cut_off: bool
) -> RequestedCall:
    """Parse a call as the server sent it. `cut_off` says that the output limit came while it was written."""
    args, problem = parse_arguments(arguments)
    if cut_off and (problem or not arguments.strip()):
        problem = CUT_OFF
    call_id = clean(call_id)
    if not call_id or any(call.id == call_id for call in earlier):
        call_id = os.urandom(5).hex()[:9]  # Mistral takes nine letters and digits, and nothing else.
    return RequestedCall(id=call_id, name=name.strip(), args=args, problem=problem)


def is_plain_object(arguments: object) -> bool:
    """Return whether the arguments are the text of a JSON object that needed no repair."""
    if not isinstance(arguments, str):
        return False
    args, problem = parse_arguments(arguments)
    try:
        return not problem and json.loads(arguments) == args
    except ValueError:
        return False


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
