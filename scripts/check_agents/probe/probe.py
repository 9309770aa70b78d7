"""A hook whose answer depends on a word in the call. It notes every input in inputs.jsonl."""

import json
import os
import sys
import time
from typing import Any

Json = dict[str, Any]


def gate(payload: Json) -> Json:
    args = payload["args"]
    subject = {"bash": "command", "file_write": "file_path", "file_edit": "file_path", "shout": "word"}
    text = args.get(subject.get(payload["toolName"]), "")
    if "crash" in text:
        raise RuntimeError("the probe crashed")
    if "slow" in text:
        time.sleep(300)
    if "deny" in text:
        return {"decision": "deny", "reason": "the probe says no"}
    if "question" in text:
        return {"decision": "ask", "reason": "the probe is unsure"}
    if "draft" in text:
        return {"args": args | {"command": text.replace("draft", "final")}}
    return {}


def redact(payload: Json) -> Json:
    return (
        {"result": payload["result"].replace("hunter2", "[masked]")} if "hunter2" in payload["result"] else {}
    )


def advise(payload: Json) -> Json:
    return {"context": f"advice on {payload['event']}"}


def insist(payload: Json) -> Json:
    return {} if payload["stopHookActive"] else {"decision": "deny", "reason": "the probe wants more"}


if __name__ == "__main__":
    given = json.load(sys.stdin)
    with open("inputs.jsonl", "a") as log:
        print(json.dumps(given | {"root": os.environ["SUPERAGENT_CWD"]}), file=log)
    roles = {"gate": gate, "redact": redact, "advise": advise, "insist": insist}
    if sys.argv[1] == "shout":
        print(given["word"].upper() + os.environ["ENDING"])
    else:
        print(json.dumps(roles[sys.argv[1]](given)))
