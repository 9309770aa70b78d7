"""The {{name}} hook. hook.json runs this file with --tool, --cmd or --event."""

import json
import sys
from typing import Any


def greet(name: str) -> str:
    return f"Hello, {name or 'world'}!"


def on_event(payload: dict[str, Any]) -> str:
    # To block a call, answer with a decision:
    # if payload["event"] == "pre_tool" and payload["toolName"] == "bash":
    #     return json.dumps({"decision": "deny", "reason": "No shell in this project."})
    subject = payload.get("toolName") or payload.get("name")
    return f"saw {payload['event']} {subject}"  # Plain text goes to the journal.


def main(role: str = "--tool", *words: str) -> None:
    if role == "--cmd":
        print(greet(" ".join(words)))
    elif role == "--event":
        print(on_event(json.load(sys.stdin)))
    else:
        print(greet(json.load(sys.stdin).get("name", "")))


if __name__ == "__main__":
    main(*sys.argv[1:])
