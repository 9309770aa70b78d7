"""The scripted server's side of Anthropic's Messages API. The rules are from Anthropic's docs and SDK types."""

import base64
import hashlib
import json
import re

from tests.support.model_rules import (
    TOOL_NAME,
    Thought,
    check_schema,
    check_texts,
    halves,
    require,
    require_keys,
    walk,
    without_cache_markers,
)

OPTIONAL_KEYS = "stream system tools tool_choice thinking output_config cache_control metadata stop_sequences temperature top_p"
BLOCK_KEYS = {
    ("user", "text"): ("type text", "cache_control"),
    ("user", "image"): ("type source", "cache_control"),
    ("user", "tool_result"): ("type tool_use_id", "content is_error cache_control"),
    ("assistant", "text"): ("type text", "cache_control"),
    ("assistant", "tool_use"): ("type id name input", "cache_control"),
    ("assistant", "thinking"): ("type thinking signature", ""),
    ("assistant", "redacted_thinking"): ("type data", ""),
}
IMAGE_STARTS = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
}


def check_request(body, headers, account):
    require(
        headers.get("anthropic-version") in ("2023-06-01", "2026-10-21"),
        "anthropic-version: header is required",
    )
    require_keys(body, "model max_tokens messages", OPTIONAL_KEYS)
    require(body["messages"], "messages: at least one message is required")
    check_texts(body)
    markers = sum(isinstance(value, dict) and "cache_control" in value for value in walk(body))
    require(markers <= 4, "A maximum of 4 blocks with cache_control may be provided")
    effort = body.get("output_config", {}).get("effort", "high")
    require(effort in ("low", "medium", "high", "xhigh", "max"), "output_config.effort: not a level")
    if body.get("thinking", {}).get("type") == "adaptive":
        require(
            body.get("temperature", 1) == 1, "`temperature` may only be set to 1 when thinking is enabled"
        )
    names = [tool["name"] for tool in body.get("tools", [])]
    require(len(set(names)) == len(names), "tools: Tool names must be unique")
    for tool in body.get("tools", []):
        require_keys(tool, "name input_schema", "description cache_control")
        require(TOOL_NAME.fullmatch(tool["name"]), "a bad tool name")
        require(tool["input_schema"].get("type") == "object", "input_schema.type: Field required")
        check_schema(tool["name"], tool["input_schema"])
    check_messages(body["messages"])
    check_signatures(body, account)


def check_messages(messages):
    waiting, used_ids = [], set()
    for message in messages:
        require_keys(message, "role content")
        require(message["content"], "all messages must have non-empty content")
        blocks = blocks_of(message["content"])
        for block in blocks:
            check_block(message["role"], block)
        require(
            blocks[-1]["type"] != "thinking", "The final block in an assistant message cannot be `thinking`"
        )
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(
            sorted(results) == sorted(waiting), "each `tool_use` needs one `tool_result` in the next message"
        )
        require(all(block["type"] == "tool_result" for block in blocks[: len(results)]), "results come first")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for call_id in waiting:
            require(re.fullmatch("[a-zA-Z0-9_-]+", call_id), "tool_use.id: String should match pattern")
            require(call_id not in used_ids, "`tool_use` ids must be unique")
            used_ids.add(call_id)
    require(not waiting, "`tool_use` ids were found without `tool_result` blocks")


def check_block(role, block):
    require((role, block["type"]) in BLOCK_KEYS, f"{block['type']} blocks are not allowed for {role}")
    require_keys(block, *BLOCK_KEYS[role, block["type"]])
    if block["type"] == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    elif block["type"] == "tool_use":
        require(isinstance(block["input"], dict), "tool_use.input: Input should be a valid dictionary")
    elif block["type"] == "tool_result":
        for inner in blocks_of(block.get("content", [])):
            check_block(role, inner)
    elif block["type"] == "image" and block["source"]["type"] == "base64":
        data = base64.b64decode(block["source"]["data"], validate=True)
        require(data.startswith(IMAGE_STARTS[block["source"]["media_type"]]), "Image does not match its type")


def check_signatures(body, account):
    for position, message in enumerate(body["messages"]):
        for block in blocks_of(message["content"]):
            if block["type"] == "thinking":
                expected = sign(block["thinking"], body | {"messages": body["messages"][:position]}, account)
                require(
                    block["signature"] == expected,
                    "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
                )


def sign(thinking, body, account):
    """A signature covers its block, and the system prompt, tools and messages before it."""
    prefix = without_cache_markers([body.get("system"), body.get("tools"), body["messages"]])
    return hashlib.sha256(json.dumps([account, thinking, prefix]).encode()).hexdigest()


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def events(parts, numbers, tokens, body, account):
    input_tokens, cached, cache_write, output_tokens = tokens
    counts = {
        "input_tokens": input_tokens - cached - cache_write,
        "cache_read_input_tokens": cached,
        "cache_creation_input_tokens": cache_write,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    sent = [
        {"type": "message_start", "message": message | {"stop_reason": None, "usage": counts}},
        {"type": "ping"},
    ]
    reason = "end_turn"
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in halves(part)]
        elif isinstance(part, Thought):
            block = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": half} for half in halves(part.text)]
            deltas.append({"type": "signature_delta", "signature": sign(part.text, body, account)})
        else:
            reason = "tool_use"
            block = {"type": "tool_use", "id": f"toolu_{next(numbers)}", "name": part.name, "input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": half} for half in halves(json.dumps(part.args))
            ]
        sent.append({"type": "content_block_start", "index": index, "content_block": block})
        sent += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        sent.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": reason, "stop_sequence": None}
    sent.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": output_tokens}})
    return [*sent, {"type": "message_stop"}]
