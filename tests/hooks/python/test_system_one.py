"""The server here follows the schema that is published with strands-decider 0.2.0."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import jsonschema
import pytest

from superagent.hooks.python import system_one
from tests.support.python_hooks import python_hook

CONTENT = {"type": ["string", "object", "array"]}
MEANINGS = {"type": "object", "additionalProperties": {"anyOf": [CONTENT, {"type": "null"}]}}
CRITERIA = {
    "noul": MEANINGS | {"propertyNames": {"enum": ["true", "false"]}},
    "choice": MEANINGS | {"minProperties": 2, "maxProperties": 255},
    "score": {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 10},
}
QUESTIONS = [
    {
        "properties": {"type": {"const": kind}, "instructions": CONTENT, "criteria": criteria},
        "required": ["type", "instructions", *["criteria"] * (kind != "noul")],
    }
    for kind, criteria in CRITERIA.items()
]
REQUEST = {
    "properties": {
        "state": CONTENT,
        "model": {"type": "string"},
        "questions": {"type": "object", "minProperties": 1, "additionalProperties": {"oneOf": QUESTIONS}},
    },
    "required": ["state", "questions"],
}


def answer(question):
    kind, criteria = question["type"], question.get("criteria")
    if kind == "noul":
        return {"type": kind, "noul": 0.9}
    slots = list(criteria) if kind == "choice" else [str(index) for index in range(len(criteria))]
    spread = {
        "type": kind,
        "probabilities": {slot: float(slot == slots[-1]) for slot in slots},
        "confidence": 1.0,
    }
    if kind == "choice":
        return spread | {"choice": slots[-1]}
    return spread | {"score": len(slots) - 1.0, "legend": dict(zip(slots, criteria, strict=True))}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((body, self.headers["Authorization"]))
        valid = self.path == "/v1/systemone" and jsonschema.Draft202012Validator(REQUEST).is_valid(body)
        status = self.server.failures.pop() if self.server.failures else 200 if valid else 422
        answers = {name: answer(each) for name, each in body["questions"].items()} if status == 200 else {}
        self.send_response(status)
        self.end_headers()
        usage = {"input_tokens": 1, "output_tokens": 0}
        self.wfile.write(json.dumps({"model": body["model"], "usage": usage, "answers": answers}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(system_one, "FIRST_WAIT_SECONDS", 0)
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.seen, server.failures, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def ask(project, start, arguments, config=None, **flags):
    body = f"print(json.dumps(await HookHelpers.system_one(coder, {arguments}))); return False"
    python_hook(project, "pre_tool", body, config)
    told = (await (await start(**flags)).agent.pipeline.call("system_date", {})).text
    return json.loads(told.partition("denied this: ")[2]) if "denied" in told else told


@pytest.mark.parametrize(
    ("form", "name", "expected"),
    [
        ("judge='Risky?'", "judgment", {"noul": 0.9, "yes": True}),
        (
            "judge={'instructions': 'Risky?', 'criteria': {True: 'harm', False: 'none'}}",
            "judgment",
            {"yes": True},
        ),
        ("decide=['keep', 'drop']", "decision", {"choice": "drop", "confidence": 1.0}),
        (
            "decide={'choices': {'a': 'one', 'b': 'two'}, 'instructions': 'Which?'}",
            "decision",
            {"choice": "b"},
        ),
        ("rate=['low', 'high']", "rating", {"score": 1.0, "legend": {"0": "low", "1": "high"}}),
        ("rate={'levels': [1, 2, 3], 'instructions': 'How bad?'}", "rating", {"score": 2.0}),
        ("questions={'urgent': 'Is it urgent?'}", "urgent", {"yes": True}),
    ],
)
async def test_each_form_gets_its_answer(project, start, endpoint, form, name, expected):
    verdicts = await ask(project, start, form, system_one=endpoint.url + "/v1")
    assert verdicts["model"] == "von-latest"
    assert expected.items() <= verdicts["answers"][name].items()


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("state='x'", "exactly one"),
        ("judge='a', rate=[1, 2]", "exactly one"),
        ("rate=[1]", "2 to 10"),
        ("decide=['a']", "422"),
    ],
)
async def test_a_wrong_question_is_an_error_in_the_hook(project, start, endpoint, form, cause):
    assert cause in await ask(project, start, form, system_one=endpoint.url)
    assert len(endpoint.seen) == (cause == "422")


@pytest.mark.parametrize("failures", [2, 3])
async def test_an_overloaded_endpoint_is_tried_three_times(project, start, endpoint, failures):
    endpoint.failures += [529] * failures
    told = await ask(project, start, "judge='a'", system_one=endpoint.url)
    assert ("answered 529" in told, len(endpoint.seen)) == (failures == 3, 3)


async def test_the_key_never_goes_to_a_base_that_the_project_chose(project, start, endpoint, monkeypatch):
    monkeypatch.setenv("SYSTEM_ONE_API_KEY", "private")
    await ask(project, start, "judge='a'", {"system-one": {"api_base": endpoint.url}})
    monkeypatch.setenv("SYSTEM_ONE_API_BASE", endpoint.url)
    await ask(project, start, "judge='a'", {"system-one": f"{endpoint.url}/elsewhere"})
    assert [key for _, key in endpoint.seen] == [None, "Bearer private"]
    assert not endpoint.seen[0][0]["state"]


async def test_an_endpoint_on_this_machine_is_reached_without_the_proxy(
    project, start, endpoint, monkeypatch
):
    # Through this proxy the request would name the whole URL, which the endpoint answers with 422.
    monkeypatch.setenv("http_proxy", endpoint.url)
    monkeypatch.setenv("no_proxy", "")
    verdicts = await ask(project, start, "judge='a'", system_one=endpoint.url)
    assert verdicts["answers"]["judgment"]["yes"] is True


async def test_ceclis_own_helper_module_gives_typed_answers(project, start, endpoint):
    calls = [
        "(await system_one.judge('x', 'Risky?', ('harm', 'none'))).probability",
        "(await system_one.decide(state='x', choices=['keep', 'drop'])).choice",
        "(await system_one.ask('x', {'u': system_one.noul('Urgent?')}))['u'].yes",
    ]
    body = f"from cecli.helpers import system_one; print({', '.join(calls)}); return False"
    python_hook(project, "pre_tool", body)
    app = await start(system_one=endpoint.url)
    assert (await app.agent.pipeline.call("system_date", {})).text.endswith("0.9 drop True")
