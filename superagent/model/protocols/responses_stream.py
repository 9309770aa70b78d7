"""Puts the events of the Responses API together into a response."""

from superagent.core.messages import Message, NativeOutput, text_parts
from superagent.core.text import JsonObject, clean_json, join_paragraphs
from superagent.model.failures import TransientError
from superagent.model.protocols.base import Listener
from superagent.model.protocols.wire import arguments_text, as_object, as_objects, as_string, repair_text
from superagent.model.providers import ModelChoice
from superagent.model.response import ModelResponse, RequestedCall, is_plain_object, requested_call
from superagent.model.usage import Usage, token_count


class OutputBuilder:
    """Deltas are only shown. The response is made of whole items, so no half-received call is in it."""

    def __init__(self, choice: ModelChoice, listener: Listener) -> None:
        self._choice = choice
        self._listener = listener
        self._items: list[JsonObject] = []
        self._items_begun = 0
        self._has_shown_text = False

    def add(self, event: JsonObject) -> None:
        """Take in one event. Those of unknown types are skipped."""
        delta = as_string(event.get("delta"))
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._has_shown_text = self._has_shown_text or bool(delta)
                self._listener.text(delta)
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._listener.reasoning(delta)
            case "response.reasoning_summary_part.added":
                self._listener.end_reasoning_paragraph()
            case "response.output_item.added":
                self._items_begun += 1
                if self._has_shown_text and as_object(event.get("item")).get("type") == "message":
                    self._listener.text("\n\n")
            case "response.output_item.done":
                self._items.append(as_object(event.get("item")))
                self._listener.progress()
            case _ if delta:
                self._listener.progress()

    def count(self, usage: object) -> None:
        counts = as_object(usage)
        details = as_object(counts.get("input_tokens_details"))
        self._listener.usage = Usage(
            input=token_count(counts.get("input_tokens")),
            cached=token_count(details.get("cached_tokens")),
            cache_write=token_count(details.get("cache_write_tokens")),
            output=token_count(counts.get("output_tokens")),
        )

    def finish(self, response: JsonObject) -> ModelResponse:
        """Return the response, given the object that ended the stream."""
        truncated = response.get("status") == "incomplete"
        # Some servers list the items only at the end, and some only as they come.
        items = max(self._items, as_objects(response.get("output")), key=len)
        if len(items) < self._items_begun and not truncated:
            raise TransientError(f"The answer from {self._choice} lacks a part that it began.")

        texts = []
        calls: list[RequestedCall] = []
        replayable = []
        for item in clean_json(items):
            if item.get("type") == "message":
                texts.append(_text_of(item))
            elif item.get("type") == "function_call":
                calls.append(_finish_call(item, calls, is_last_of_truncated=truncated and item == items[-1]))
                if not is_plain_object(item.get("arguments")):
                    item.pop("arguments", None)
            elif item.get("type") != "reasoning":
                continue
            replayable.append(item)

        text = join_paragraphs(*texts)
        if not self._has_shown_text:
            self._listener.text(text)
        parts = [*text_parts(text), *(call.for_history({}) for call in calls)]
        origin = ""
        replayable = _as_input(replayable)
        if replayable:
            parts.append(NativeOutput("responses", self._choice.name, tuple(replayable)))
            origin = self._choice.origin
        return ModelResponse(
            message=Message("assistant", tuple(parts), origin=origin),
            calls=tuple(calls),
            usage=self._listener.usage,
            truncated=truncated,
        )


def _as_input(items: list[JsonObject]) -> list[JsonObject]:
    """Return the items as a later request may hold them."""
    while items and items[-1]["type"] == "reasoning":  # It is refused without the item that it led to.
        items = items[:-1]
    kept = [item for item in items if not _is_only_a_reference(item)]
    if len(kept) < len(items):
        # An id would make the server ask for the reasoning that came before it.
        return [{key: value for key, value in item.items() if key != "id"} for item in kept]
    return kept


def _is_only_a_reference(item: JsonObject) -> bool:
    """The server stores nothing for us, so it could not look such reasoning up."""
    return item["type"] == "reasoning" and not item.get("encrypted_content") and not item.get("content")


def _text_of(message: JsonObject) -> str:
    parts = as_objects(message.get("content"))
    return "".join(as_string(part.get("text")) or as_string(part.get("refusal")) for part in parts)


def _finish_call(
    item: JsonObject, earlier: list[RequestedCall], *, is_last_of_truncated: bool
) -> RequestedCall:
    return requested_call(
        as_string(item.get("call_id")),
        repair_text(as_string(item.get("name"))),
        arguments_text(item.get("arguments")),
        earlier,
        cut_off=is_last_of_truncated or item.get("status") == "incomplete",
    )
