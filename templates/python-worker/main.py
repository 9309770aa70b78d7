"""The {{name}} hook, as a worker: it answers each line of stdin with one line."""

import json
import sys
import traceback
from typing import Any


def greet(name: str) -> str:
    return f"Hello, {name or 'world'}!"


def on_event(payload: dict[str, Any]) -> str:
    # To block a call, answer with a decision:
    # if payload["event"] == "pre_tool" and payload["toolName"] == "bash":
    #     return json.dumps({"decision": "deny", "reason": "No shell in this project."})
    subject = payload.get("toolName") or payload.get("name")
    return f"saw {payload['event']} {subject}"  # Plain text goes to the journal.


def handle(kind: str, given: Any) -> str:
    if kind == "command":
        # This runs in the hook's folder. For a typed path: Path(os.environ["SUPERAGENT_CWD"], given[0])
        return greet(" ".join(given))
    if kind == "event":
        return on_event(given)
    return greet(given.get("name", ""))


def answer(request: dict[str, Any]) -> dict[str, Any]:
    # A request also has the `name` of its tool, command or event.
    try:
        code, stdout, stderr = 0, handle(request["kind"], request["input"]), ""
    except Exception:
        code, stdout, stderr = 1, "", traceback.format_exc()
    return {"id": request["id"], "exit": code, "stdout": stdout, "stderr": stderr}


def main() -> None:
    if sys.argv[1:] == ["--dev"]:
        # `/ih dev` runs the tool or an event once, with test-payload.json on stdin.
        given = json.load(sys.stdin)
        print(handle("event" if "event" in given else "tool", given))
        return
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
