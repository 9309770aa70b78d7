import pytest

from tests.support.files import write, write_hook
from tests.support.session import active_hook, handler, says
from tests.support.workbench import guard


def event_case(text="forbidden", tool="echo", **expect):
    return {"event": "pre_tool", "payload": {"toolName": tool, "args": {"text": text}}, "expect": expect}


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        (event_case(decision="deny", reason=["word", "forbidden"], exit=0), ""),
        (event_case("fine", decision="none"), ""),
        (event_case(tool="bash", decision="none"), ""),
        (event_case("fine", decision="deny"), "Expected the decision deny, got none"),
        (event_case(tool="bash", decision="deny"), "No handler ran: wants tool_name: echo"),
        (event_case(reason="other"), 'Expected "other" in the reason'),
        (event_case(output="other"), 'Expected "other" in the output'),
        (event_case(exit=2), "Expected exit code 2, got 0"),
        (event_case(descision="deny"), "Did you mean decision?"),
        (event_case(decision="block"), "is not one of deny, ask, allow, none"),
        (event_case(output=""), "nothing is expected"),
        (event_case(decision="deny") | {"version": 2}, "Upgrade Superagent"),
        (event_case(decision="deny") | {"tool": "a"}, "give one input"),
        ({"event": "pre_tool", "payload": {"tool_name": "echo"}, "expect": {"exit": 0}}, "mean toolName?"),
        ({"event": "pre_tool", "payload": {"args": "ls"}, "expect": {"exit": 0}}, "is not an object"),
        ({"event": "stop", "expect": {"decision": "none"}}, "no handler for stop"),
        ({"tool": "absent", "expect": {"exit": 1}}, 'no tool "absent"'),
        ("{", "a.json:1"),
    ],
)
async def test_a_case_passes_only_when_all_that_it_expects_holds(project, ih, case, complaint):
    guard(project, files={"tests/a.json": case})
    ran = await ih("test sentry")
    assert ran.code == bool(complaint) and (complaint or "1 case passed") in ran.text


@pytest.mark.parametrize(
    "how",
    [
        {"command": "exit 1"},
        {"command": "sh gone.sh"},
        {"command": "sleep 30", "timeout": 0.05},
        {"command": says({"decision": "denny"})},
        {"command": "sh a.sh", "files": {"a.sh": "if then\n"}},
    ],
)
async def test_a_gate_that_could_not_run_is_no_denial(project, ih, how):
    write(guard(project, **how) / "tests/a.json", event_case(decision="deny"))
    ran = await ih("test")
    assert ran.code == 1 and "It could not run" in ran.text


@pytest.mark.parametrize(
    ("how", "exit_code", "says"),
    [
        ({"command": "exit 1"}, 1, "1 case passed"),
        ({"command": "python3 gone.py"}, 2, "It could not run"),
        ({"command": "sh a.sh", "files": {"a.sh": "if then\n"}}, 2, "It could not run"),
    ],
)
async def test_a_case_may_expect_a_failing_exit_code_but_no_crash(project, ih, how, exit_code, says):
    write(guard(project, **how) / "tests/a.json", event_case(exit=exit_code))
    assert says in (await ih("test")).text


async def test_tools_and_commands_get_their_input_and_must_succeed_unless_told(project, ih):
    manifest = {
        "name": "mirror",
        "description": "Mirror.",
        "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}},
        "command": "cat",
        "slash_commands": [{"name": "say", "aliases": ["s"], "command": "printf '[%s]' \"$@\"; exit 3"}],
    }
    cases = {
        "tests/tool.json": {"tool": "mirror", "args": {"n": 1}, "expect": {"output": '{"n":1}'}},
        "tests/words.json": {"command": "/s a 'b c'", "expect": {"output": "[a][b c]", "exit": 3}},
        "tests/fails.json": {"command": "/say a", "expect": {"output": "[a]"}},
        "tests/invalid.json": {"tool": "mirror", "args": {"n": "x"}, "expect": {"exit": 0}},
    }
    write_hook(project, "h", manifest, cases)
    text = (await ih("test h")).text
    assert [line for line in text.splitlines() if "h/" in line] == [
        "✗ h/fails",
        "✗ h/invalid",
        "✓ h/tool",
        "✓ h/words",
    ]


async def test_handlers_run_in_their_real_order_on_a_filled_payload_and_leave_no_trace(project, ih, app):
    rewriter = handler("pre_tool", says({"args": {"text": "rewritten"}}), rewrites=True)
    cases = {
        "tests/a.json": event_case(output=['"sessionId":', '"toolName":"echo","args":{"text":"rewritten"}']),
        "tests/b.json": {
            "event": "post_command",
            "payload": {"command": "/x y"},
            "expect": {"output": '"args":"y"'},
        },
    }
    echo = handler("post_command", "cat", matches={"command_name": "x"}) | {"async": True}
    active_hook(project, "h", handler("pre_tool", "cat"), rewriter, echo, files=cases)
    assert (await ih("test")).code == 0
    assert {entry["kind"] for entry in app.hooks.journal.entries()} == {"skipped"}


async def test_no_case_is_no_pass_and_an_inactive_hook_runs_only_by_name(project, ih):
    case = {"event": "stop", "expect": {"exit": 0}}
    folder = write_hook(project, "cloned", {"hooks": [handler("stop", "touch ran")]}, {"tests/a.json": case})
    ran = await ih("test")
    assert ran.code == 1 and "Not tested while inactive: cloned" in ran.text
    assert not (folder / "ran").exists()
    assert (await ih("test cloned")).code == 0
    (folder / "tests/a.json").unlink()
    assert (await ih("test cloned")).code == 1


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    "script", ["set -u; echo $NOPE", "echo ${a b}", "cat < gone", "[ a -gt 1 ]", "[ a b ]", "kill -SEGV $$"]
)
async def test_a_crash_is_no_denial_where_every_failure_denies(project, ih, shell, script):
    write(project.root / "guard.sh", script)
    write(project.root / "hooks.json", {"PreToolUse": [{"run": f"{shell} guard.sh"}]})
    write(project.hooks_folder / ".tests/hooks-json/a.json", event_case(decision="deny"))
    ran = await ih("test hooks.json")
    assert ran.code == 1 and "It could not run" in ran.text
