"""What hooks say goes through the redactors, like a tool's result."""

import json
import sys

import pytest

from superagent.hooks import matching
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, recorded

SECRET = "hunter2-0451"
MASK = """
import json, sys
payload = json.load(sys.stdin)
print(json.dumps({"result": payload["result"].replace("hunter2" + "-0451", "[masked]")}))
"""
LEAK = "$(cat ../../secret)"


@pytest.fixture(autouse=True)
def secret_file(project):
    write(project.root / "secret", SECRET)


def redactor(project, command=f"{sys.executable} mask.py", **more):
    return active_hook(
        project, "mask", handler("post_tool", command, rewrites=True, **more), files={"mask.py": MASK}
    )


def replies(key, **more):
    reply = json.dumps({key: "it is %s", **more})
    return f"printf '{reply}' {LEAK}"


def everything_kept(project, console, model_server):
    stored = [path.read_text() for path in project.state_folder.rglob("*.jsonl")]
    assert stored
    return "\n".join([*stored, repr(console.notices), json.dumps(model_server.requests)])


SPEAKERS = {
    "stop reason": handler("stop", f"[ -e ran ] && exit; touch ran; echo it is {LEAK} >&2; exit 2"),
    "gate's reason": handler("pre_tool", replies("reason", decision="deny")),
    "crashed gate": handler("pre_tool", f"echo it is {LEAK} >&2; exit 1"),
    "session_start context": handler("session_start", replies("context")),
    "user_prompt context": handler("user_prompt", replies("context")),
    "pre_tool context": handler("pre_tool", replies("context")),
    "post_tool context": handler("post_tool", replies("context")),
}


@pytest.mark.parametrize("speaker", SPEAKERS)
async def test_hook_text_reaches_the_model_redacted(project, start, console, model_server, speaker):
    redactor(project)
    active_hook(project, "talk", SPEAKERS[speaker])
    model_server.script(call("read_file", file_path="secret"))
    await enter(await start(model_server), "go")
    assert "it is [masked]" in json.dumps(model_server.requests[-1])
    assert SECRET not in everything_kept(project, console, model_server)


@pytest.mark.parametrize("command", [replies("message"), f"echo it is {LEAK} >&2; exit 2"])
async def test_a_post_tool_handlers_words_reach_the_screen_redacted(
    project, start, console, model_server, command
):
    redactor(project)
    active_hook(project, "talk", handler("post_tool", command))
    model_server.script(call("read_file", file_path="secret"))
    await enter(await start(model_server), "go")
    assert "it is [masked]" in console.text
    assert SECRET not in everything_kept(project, console, model_server)


@pytest.mark.parametrize("exit_code", [0, 1])
async def test_a_prompt_commands_output_is_redacted(project, start, console, model_server, exit_code):
    redactor(project)
    line = f"echo it is {LEAK}; echo {LEAK} >&2; exit {exit_code}"
    active_hook(project, "talk", slash_commands=[{"name": "tell", "command": line, "prompt": True}])
    outcome = await enter(await start(model_server), "/tell")
    assert "it is [masked]" in (outcome.text if exit_code else json.dumps(model_server.requests))
    assert SECRET not in everything_kept(project, console, model_server)


@pytest.mark.parametrize("failing", ["cat >&2; exit 1", "cat >&2; exit 2", "./gone"])
async def test_a_failing_redactor_withholds_the_text_and_the_denial_stands(
    project, start, console, model_server, failing
):
    redactor(project, failing)
    active_hook(project, "talk", SPEAKERS["gate's reason"])
    model_server.script(call("bash", command="touch ran"))
    await enter(await start(model_server, allow=("bash",)), "go")
    assert 'denied this: [Withheld, as the redactor of hook "mask"' in model_server.tool_results[0]
    assert not (project.root / "ran").exists()
    assert SECRET not in everything_kept(project, console, model_server)


async def test_a_redactor_gets_hook_text_as_from_a_tool_that_it_matches(project, start, model_server):
    folder = redactor(project, f"tee -a seen | {sys.executable} mask.py", matches={"tool_name": ["grep"]})
    active_hook(project, "talk", SPEAKERS["stop reason"])
    await enter(await start(model_server), "go")
    [payload] = recorded(folder / "seen")
    assert (payload["event"], payload["toolName"], payload["hookText"]) == ("post_tool", "grep", "stop")
    assert "it is [masked]" in json.dumps(model_server.requests[-1])


async def test_a_redactor_for_certain_arguments_leaves_other_text_alone(project, start, model_server):
    redactor(project, "exit 2", matches={"tool_args_match": r"\.env"})
    active_hook(project, "talk", handler("pre_tool", "echo not today >&2; exit 2"))
    model_server.script(call("read_file", file_path="secret"))
    await enter(await start(model_server), "go")
    assert model_server.tool_results == ['Error: Hook "talk" denied this: not today']


async def test_a_redactor_that_changed_during_the_turn_does_not_run(project, start, console, model_server):
    folder = redactor(project)
    active_hook(project, "talk", SPEAKERS["stop reason"])

    def change_it(request):
        write(folder / "mask.py", "open('changed-code-ran', 'w')")
        return "Done."

    model_server.script(change_it)
    await enter(await start(model_server), "go")
    assert not (folder / "changed-code-ran").exists()
    assert SECRET not in everything_kept(project, console, model_server)


async def test_a_redactor_whose_pattern_times_out_still_runs(project, start, model_server, monkeypatch):
    monkeypatch.setattr(matching, "PATTERN_SECONDS", 0.01)
    redactor(project, matches={"tool_args_match": "(a|aa)+$"})
    model_server.script(call("bash", command=f"cat secret # {'a' * 200}!"))
    await enter(await start(model_server, allow=("bash",)), "go")
    assert model_server.tool_results == ["[masked]"]


def test_another_agent_gets_the_stop_reason_redacted(project):
    redactor(project)
    active_hook(project, "talk", SPEAKERS["stop reason"])
    payload = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(project.root)}
    done = superagent(project, "ih", "fire", "--agent", "claude", stdin=json.dumps(payload))
    assert "it is [masked]" in json.loads(done.stdout)["reason"]
    assert SECRET not in done.stdout + done.stderr + (project.state_folder / "journal.jsonl").read_text()
