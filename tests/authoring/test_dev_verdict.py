import json

import pytest

from tests.support.files import write_hook
from tests.support.session import handler, says

BASH = {"event": "pre_tool", "toolName": "bash", "args": {"command": "echo 'a b'"}}


def gate(project, command, *, payload=BASH, manifest=None, **entry):
    manifest = {"event_hooks": [handler("pre_tool", command) | entry]} | (manifest or {})
    return write_hook(project, "h", manifest, {"test-payload.json": payload})


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (says({"decision": "deny", "reason": "Not here."}), "Verdict: deny. Not here."),
        ("echo 'Not here.' >&2; exit 2", "Verdict: deny. Not here."),
        (says({"decision": "ask", "reason": "Sure?"}), "Verdict: ask. Sure?"),
        (says({"decision": "allow"}), "Verdict: allow"),
        ("cat", "Verdict: none"),
    ],
)
async def test_an_event_ends_with_its_verdict(project, ih, console, command, verdict):
    gate(project, command)
    assert (await ih("dev h")).code == 0
    assert console.text.endswith(verdict)


@pytest.mark.parametrize(
    ("command", "verdict", "hint"),
    [
        (says({"decison": "deny"}), "none", 'Did you mean "decision"?'),
        (says({"decision": "refuse"}), "deny", "Use one of those three"),
        (says({"decision": "deny"}) + " >&2", "none", "Print it on stdout"),
        ("exit 1", "deny", "Exit 0 to let a call through"),
    ],
)
async def test_a_reply_that_is_ignored_or_broken_fails_with_a_hint(project, ih, command, verdict, hint):
    gate(project, command)
    ran = await ih("dev h")
    assert ran.code == 1
    assert f"Verdict: {verdict}" in ran.text and hint in ran.text


async def test_the_dev_script_runs_first_but_the_handler_gives_the_verdict(project, ih):
    gate(project, "exit 2", manifest={"dev": "echo Hello"})
    ran = await ih("dev h")
    assert ran.code == 0 and ran.text.index("\nHello\n") < ran.text.index("Verdict: deny")
    assert "Hello" not in (await ih("dev h --event pre_tool")).text


async def test_a_dev_script_that_is_the_handler_runs_once(project, ih):
    folder = gate(project, "echo x >> runs", manifest={"dev": "echo x >> runs"})
    assert "Verdict: none" in (await ih("dev h")).text
    assert (folder / "runs").read_text() == "x\n"


async def test_a_matcher_that_misses_is_named(project, ih):
    gate(project, "exit 2", matches={"tool_name": "grep"})
    assert "Verdict: none. No handler matches: wants tool_name: grep." in (await ih("dev h")).text


async def test_an_inline_payload_arrives_as_typed(project, ih):
    folder = gate(project, "cat > seen", payload={})
    assert (await ih(f"dev h {json.dumps(BASH)}")).code == 0
    assert json.loads((folder / "seen").read_text()).items() >= BASH.items()


@pytest.mark.parametrize(
    "words",
    [
        '--event pre_tool {"toolName": "grep"}',
        '{"toolName": "grep"} --event pre_tool',
        """'{"toolName": "grep"}' --event pre_tool""",
    ],
)
async def test_the_event_flag_fills_in_missing_fields(project, ih, words):
    folder = gate(project, "cat > seen")
    assert (await ih(f"dev h {words}")).code == 0
    seen = json.loads((folder / "seen").read_text())
    assert (seen["event"], seen["toolName"], seen["args"]) == ("pre_tool", "grep", {})


async def test_the_event_flag_leaves_out_a_test_payload_that_is_for_something_else(project, ih):
    folder = gate(project, "cat > seen", payload={"name": "world"})
    await ih("dev h --event pre_tool")
    assert "name" not in json.loads((folder / "seen").read_text())


async def test_a_rewrite_and_context_are_shown(project, ih):
    gate(project, says({"args": {"command": "ls"}, "context": "Mind it."}), rewrites=True)
    assert 'New args: {"command":"ls"}\nFor the model: Mind it.\nVerdict: none' in (await ih("dev h")).text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--event pre_tol", "pre_tool"),
        ("--event stop", "no handler for stop. It handles pre_tool."),
        ('--event stop {"event": "pre_tool"}', "The payload is for pre_tool"),
        ("--payload a.json {}", "Give the payload once"),
        ('{"event": ', "invalid JSON"),
    ],
)
async def test_wrong_input_is_named(project, ih, words, cause):
    gate(project, "cat")
    ran = await ih(f"dev h {words}")
    assert ran.code != 0 and cause in ran.text
