"""The scripted model, with the two kinds of call that only Codex has."""

import json

from peers.server import ScriptedModel
from peers.wire import Answer, Call, Encoder, Json


class Model(ScriptedModel):
    """A call named `NAMESPACE.TOOL` goes to a tool in a namespace, and some tools take free text."""

    def answer(self, encode: Encoder, body: bytes) -> str:
        def encode_more(answer: Answer, number: int, tokens: int) -> str:
            lines = encode(answer, number, tokens).split("\n")
            return "\n".join(_adjusted(line, answer) if isinstance(answer, Call) else line for line in lines)

        return super().answer(encode_more, body)


def _adjusted(line: str, call: Call) -> str:
    if '"function_call"' not in line:
        return line
    event = json.loads(line.removeprefix("data: "))
    item: Json = event["item"]
    if "." in call.name:
        item["namespace"], item["name"] = call.name.split(".")
    elif call.name in ("apply_patch", "exec"):
        item |= {"type": "custom_tool_call", "input": call.args["input"]}
        del item["arguments"]
    return f"data: {json.dumps(event)}"
