"""A model's streamed answer, in each of the four formats that the agents speak."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Json = dict[str, Any]


class Call(NamedTuple):
    name: str
    args: Json


Answer = Call | str
Encoder = Callable[[Answer, int, int], str]  # With a number for unique ids, and the request's tokens.


def encoder_for(path: str) -> Encoder | None:
    endings = {
        "/chat/completions": _chat_completions,
        "/messages": _anthropic_messages,
        "/responses": _openai_responses,
        ":streamGenerateContent": _gemini,
    }
    route = path.partition("?")[0]
    return next((encoder for ending, encoder in endings.items() if route.endswith(ending)), None)


def _data(events: Iterable[Json]) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def _named(events: Iterable[tuple[str, Json]]) -> str:
    return "".join(f"event: {name}\n{_data([{'type': name} | fields])}" for name, fields in events)


def _chat_completions(answer: Answer, number: int, tokens: int) -> str:
    said: Json = {"content": answer}
    if isinstance(answer, Call):
        function = {"name": answer.name, "arguments": json.dumps(answer.args)}
        said = {
            "tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        }

    def chunk(delta: Json, reason: str | None) -> Json:
        about = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        return about | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    usage = {"usage": {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}}
    last = chunk({}, "tool_calls" if isinstance(answer, Call) else "stop") | usage
    return _data([chunk({"role": "assistant"} | said, None), last]) + "data: [DONE]\n\n"


def _anthropic_messages(answer: Answer, number: int, tokens: int) -> str:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": answer}
    reason = "end_turn"
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": f"toolu_{number:06}", "name": answer.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(answer.args)}, "tool_use"
    message: Json = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": tokens, "output_tokens": 5}
    return _named(
        [
            ("message_start", {"message": message | {"content": [], "usage": usage}}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": {"stop_reason": reason}, "usage": usage}),
            ("message_stop", {}),
        ]
    )


def _openai_responses(answer: Answer, number: int, tokens: int) -> str:
    item: Json
    if isinstance(answer, Call):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": answer.name}
        item["arguments"] = json.dumps(answer.args)
    else:
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": answer}]
    response: Json = {"id": f"response_{number}"}
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return _named(
        [
            ("response.created", {"response": response}),
            ("response.output_item.done", {"item": item}),
            ("response.completed", {"response": response | {"usage": usage}}),
        ]
    )


def _gemini(answer: Answer, number: int, tokens: int) -> str:
    part = {"functionCall": answer._asdict()} if isinstance(answer, Call) else {"text": answer}
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    return _data([{"responseId": f"response_{number}", "candidates": [candidate], "usageMetadata": usage}])
