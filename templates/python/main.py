"""The {{name}} hook. hook.json runs this file with --tool, --cmd or, for events, no flag."""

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


def main(role: str = "", *words: str) -> None:
    if role == "--cmd":
        # This runs in the hook's folder. For a typed path: Path(os.environ["SUPERAGENT_CWD"], words[0])
        print(greet(" ".join(words)))
        return
    # With no flag it follows its input, so `/ih dev` can try the tool or an event.
    given = json.load(sys.stdin)
    if role != "--tool" and "event" in given:
        print(on_event(given))
    else:
        print(greet(given.get("name", "")))


if __name__ == "__main__":
    main(*sys.argv[1:])
