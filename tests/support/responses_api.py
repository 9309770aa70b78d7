"""The scripted server's side of OpenAI's Responses API. The rules are from OpenAI's docs and SDK types."""

import hashlib
import json

from tests.support.model_rules import (
    TOOL_NAME,
    Thought,
    check_schema,
    check_texts,
    halves,
    require,
    require_keys,
)

OPTIONAL_KEYS = "stream store instructions tools tool_choice include reasoning prompt_cache_key max_output_tokens temperature top_p"
ITEM_KEYS = {
    "message": ("role content", "type id status phase"),
    "reasoning": ("type id summary", "encrypted_content content status"),
    "function_call": ("type call_id name arguments", "id status"),
    "function_call_output": ("type call_id output", "id status"),
}


def check_request(body, headers, account):
    require_keys(body, "model input", OPTIONAL_KEYS)
    require_keys(body.get("reasoning", {}), "", "effort summary")
    require(body["input"], "input must not be empty")
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens: integer below minimum value")
    check_texts(body)
    for tool in body.get("tools", []):
        require_keys(tool, "type name parameters strict", "description")
        require(TOOL_NAME.fullmatch(tool["name"]), "a bad tool name")
        check_schema(tool["name"], tool["parameters"])
    check_items(body["input"], account)


def check_items(items, account):
    waiting = []
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind = item.get("type", "message")
        require_keys(item, *ITEM_KEYS[kind])
        if kind == "reasoning":
            require(
                item.get("encrypted_content"), "Item not found. Items are not persisted when `store` is false"
            )
            require(
                item["encrypted_content"] == encrypt(item["id"], account),
                "The encrypted content could not be verified",
            )
            require(
                "id" in following, "Item of type 'reasoning' was provided without its required following item"
            )
        elif kind == "function_call":
            require(0 < len(item["call_id"]) <= 64, "call_id: string too long")
            require(TOOL_NAME.fullmatch(item["name"]), "a bad tool name in the history")
            waiting.append(item["call_id"])
        elif kind == "function_call_output":
            require(item["call_id"] in waiting, "No tool call found for function call output")
            waiting.remove(item["call_id"])
            check_content(item["output"], ("input_text", "input_image"))
        elif item["role"] == "assistant":
            check_content(item["content"], ("output_text", "refusal"))
        else:
            check_content(item["content"], ("input_text", "input_image"))
        # The id of an item that came after reasoning names that reasoning.
        _, _, reasoning_id = item.get("id", "").partition("_after_")
        require(
            not reasoning_id or any(other.get("id") == reasoning_id for other in items),
            "Item was provided without its required 'reasoning' item",
        )
    require(not waiting, "No tool output found for function call")


def check_content(content, kinds):
    for part in [] if isinstance(content, str) else content:
        require(part["type"] in kinds, f"Invalid value: '{part['type']}'")
        if part["type"] == "input_image":
            require(isinstance(part["image_url"], str), "image_url: expected a URL, but got an object")


def encrypt(item_id, account):
    return hashlib.sha256(f"{account} {item_id}".encode()).hexdigest()


def events(parts, numbers, tokens, body, account):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
    sent = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
    has_calls = not all(isinstance(part, str | Thought) for part in parts)
    output, suffix = [], ""
    for index, part in enumerate(parts):
        number = next(numbers)
        if isinstance(part, Thought):
            item, start, steps = reasoning_item(part.text, f"rs_{number}")
            if "reasoning.encrypted_content" in body.get("include", []):
                item["encrypted_content"] = encrypt(item["id"], account)
            suffix = f"_after_{item['id']}"
        elif isinstance(part, str):
            item, start, steps = message_item(part, f"msg_{number}{suffix}")
            item["phase"] = "commentary" if has_calls else "final_answer"
        else:
            item, start, steps = call_item(part, f"fc_{number}{suffix}", f"call_{number}")
        place = {"output_index": index}
        sent.append({"type": "response.output_item.added", "item": item | start} | place)
        sent += [step | place | {"item_id": item["id"]} for step in steps]
        sent.append({"type": "response.output_item.done", "item": item} | place)
        output.append(item)

    input_tokens, cached, cache_write, output_tokens = tokens
    counts = {
        "input_tokens": input_tokens,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_write},
        "output_tokens": output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input_tokens + output_tokens,
    }
    whole = response | {"status": "completed", "output": output, "usage": counts}
    sent.append({"type": "response.completed", "response": whole})
    return [event | {"sequence_number": number} for number, event in enumerate(sent)]


def reasoning_item(text, item_id):
    """Like the next two, this returns the whole item, how it differs at its start, and the events between."""
    item = {"type": "reasoning", "id": item_id, "summary": [{"type": "summary_text", "text": text}]}
    steps = [{"type": "response.reasoning_summary_part.added", "part": {"type": "summary_text", "text": ""}}]
    steps += [{"type": "response.reasoning_summary_text.delta", "delta": half} for half in halves(text)]
    return (
        item,
        {"summary": [], "encrypted_content": "incomplete"},
        [step | {"summary_index": 0} for step in steps],
    )


def message_item(text, item_id):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": item_id, "role": "assistant", "status": "completed", "content": [part]}
    steps = [{"type": "response.content_part.added", "part": part | {"text": ""}}]
    steps += [{"type": "response.output_text.delta", "delta": half, "logprobs": []} for half in halves(text)]
    return item, {"content": [], "status": "in_progress"}, [step | {"content_index": 0} for step in steps]


def call_item(call, item_id, call_id):
    arguments = json.dumps(call.args)
    item = {"type": "function_call", "id": item_id, "call_id": call_id, "name": call.name}
    item |= {"arguments": arguments, "status": "completed"}
    steps = [{"type": "response.function_call_arguments.delta", "delta": half} for half in halves(arguments)]
    return item, {"arguments": "", "status": "in_progress"}, steps
