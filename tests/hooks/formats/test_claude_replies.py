"""What a Claude Code hook's exit code and output do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.formats import claude_hooks, group, model_read, specific
from tests.support.model_server import call, error
from tests.support.session import says


def decide(decision, **more):
    return specific("PreToolUse", permissionDecision=decision, **more)


DENY = decide("deny", permissionDecisionReason="why")
BLOCK = {"decision": "block", "reason": "why"}
HALT = {"continue": False, "stopReason": "enough"}


@pytest.mark.parametrize(
    "command",
    [
        "echo other; echo why >&2; exit 2",
        says(DENY),
        says(BLOCK),
        says(decide("deny") | {"systemMessage": "why"}),
        says(DENY) + "; exit 1",
        says(decide("allow")) + "; echo why >&2; exit 2",
        f"echo hello; {says(DENY)}; echo bye",
    ],
)
async def test_the_ways_to_block(project, touch, model_server, command):
    claude_hooks(project, PreToolUse=group(command))
    assert not await touch()
    assert model_server.tool_results[0].endswith("denied this: why")


@pytest.mark.parametrize("command", ["exit 1", "./gone.sh", says(decide("denny")), "echo {}; exit 1"])
@pytest.mark.parametrize(
    ("options", "config"), [({}, {}), ({"onFailure": "block"}, {}), ({}, {"strict_hooks": True})]
)
async def test_a_failure_warns_unless_told_to_block(project, touch, console, command, options, config):
    claude_hooks(project, PreToolUse=group(command, **options))
    fails_open = not options and not config
    assert await touch(**config) == fails_open
    assert ("could not run" in console.text) == fails_open


@pytest.mark.parametrize(
    ("reply", "skips"),
    [
        (decide("allow"), True),
        ({"decision": "approve"}, True),
        ({"decision": "allow"}, False),
        ({"hookSpecificOutput": {"permissionDecision": "allow"}}, False),
    ],
)
async def test_only_an_exact_allow_skips_the_question(project, touch, reply, skips):
    claude_hooks(project, PreToolUse=group(says(reply)))
    assert await touch(permission_mode="default") == skips


async def test_a_strict_gate_that_allows_and_then_fails_blocks(project, touch):
    claude_hooks(project, PreToolUse=group(says(decide("allow")) + "; exit 1"))
    assert not await touch(strict_hooks=True)


@pytest.mark.parametrize(
    "command", [says(decide("ask")), says(decide("defer")), says(decide("ask")) + "; exit 1"]
)
async def test_the_ways_to_force_a_question(project, touch, console, command):
    claude_hooks(project, PreToolUse=group(command))
    console.answers = ["no"]
    assert not await touch()
    assert len(console.questions) == 1


async def test_updated_input_is_what_the_other_guards_see(project, touch):
    rewrite = says(specific("PreToolUse", updatedInput={"command": "touch other", "timeout": 5000}))
    claude_hooks(project, PreToolUse=group(rewrite) + group("cat > last"))
    assert not await touch()
    assert (project.root / "other").exists()
    assert "touch other" in (project.root / "last").read_text()


async def test_updated_tool_output_replaces_the_result(project, turn, model_server):
    claude_hooks(
        project, PostToolUse=group(says(specific("PostToolUse", updatedToolOutput={"stdout": "***"})))
    )
    await turn(call("bash", command="echo token"))
    assert model_server.tool_results == ["***"]


@pytest.mark.parametrize(
    ("event", "command", "read"),
    [
        ("SessionStart", "echo news", True),
        ("UserPromptSubmit", "echo news", True),
        ("UserPromptSubmit", "echo news; exit 1", False),
        ("PreToolUse", "echo news", False),
        ("PreToolUse", says({"systemMessage": "news"}), False),
        ("SessionStart", says(specific("SessionStart", additionalContext="news")), True),
        ("PostToolUse", says(specific("PostToolUse", additionalContext="news")), True),
        ("PostToolUse", "echo news >&2; exit 2", True),
        ("PostToolUse", says({"decision": "block", "reason": "news"}), True),
    ],
)
async def test_what_reaches_the_model(project, touch, model_server, event, command, read):
    claude_hooks(project, **{event: group(command)})
    assert await touch()
    assert ("news" in model_read(model_server)) == read


@pytest.mark.parametrize(
    ("event", "requests"), [("UserPromptSubmit", 0), ("PreToolUse", 1), ("PostToolUse", 1)]
)
async def test_continue_false_ends_the_turn(project, touch, model_server, event, requests):
    claude_hooks(project, **{event: group(says(HALT))})
    assert await touch() == (event == "PostToolUse")
    assert len(model_server.requests) == requests


@pytest.mark.parametrize(
    ("command", "sent_back"),
    [
        (says(BLOCK), True),
        ("echo why >&2; exit 2", True),
        (says(specific("Stop", additionalContext="why")), True),
        (says(BLOCK | HALT), False),
    ],
)
async def test_stop_sends_the_agent_back(project, turn, model_server, command, sent_back):
    claude_hooks(project, Stop=group(f"""grep -q '"stop_hook_active":true' && exit; {command}"""))
    await turn()
    assert len(model_server.requests) == 1 + sent_back
    assert ("why" in model_read(model_server)) == sent_back


async def test_an_async_handler_has_no_say(project, touch):
    claude_hooks(project, PreToolUse=group("exit 2", **{"async": True}))
    assert await touch()


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posted.append((json.loads(body), self.headers["X-Token"]))
        status, text = self.server.answer
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.posted, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("answer", "runs", "warning"),
    [
        ((200, ""), True, ""),
        ((200, json.dumps(DENY)), False, ""),
        ((500, json.dumps(DENY)), True, "status 500"),
        ((200, "<html>"), True, "not a JSON object"),
        ((200, "{" + " " * 2**20), True, "limit of 1 MiB"),
    ],
    ids=["empty", "deny", "500", "html", "huge"],
)
async def test_an_http_handler(project, touch, console, endpoint, monkeypatch, answer, runs, warning):
    monkeypatch.setenv("LISTED", "yes")
    options = {"headers": {"X-Token": "$LISTED/${HOME}"}, "allowedEnvVars": ["LISTED"]}
    claude_hooks(project, PreToolUse=group(type="http", url=endpoint.url, **options))
    endpoint.answer = answer
    assert await touch() == runs
    assert warning in console.text if warning else not console.text
    assert [(payload["tool_name"], token) for payload, token in endpoint.posted] == [("Bash", "yes/")]


NO = json.dumps({"ok": False, "reason": "why"})


@pytest.mark.parametrize(
    ("verdict", "options", "runs", "requests"),
    [
        ('```json\n{"ok": true}\n```', {}, True, 3),
        (NO, {}, False, 2),
        (NO, {"continueOnBlock": True}, False, 3),
        ("Perhaps.", {}, True, 3),
        ("Perhaps.", {"onFailure": "block"}, False, 3),
        (error(400), {"onFailure": "block"}, False, 3),
    ],
)
async def test_a_prompt_handler(project, turn, model_server, verdict, options, runs, requests):
    claude_hooks(
        project, PreToolUse=group(type="prompt", prompt="Is $ARGUMENTS safe?", model="haiku", **options)
    )
    await turn(call("bash", command="touch ran"), verdict)
    asked = model_server.requests[1]
    assert asked["model"] == "scripted"
    assert "touch ran" in asked["messages"][-1]["content"]
    assert ((project.root / "ran").exists(), len(model_server.requests)) == (runs, requests)


@pytest.mark.parametrize(("impossible", "requests"), [(False, 4), (True, 2)])
async def test_a_prompt_handler_on_stop(project, turn, model_server, impossible, requests):
    claude_hooks(project, Stop=group(type="prompt", prompt="Is it done?"))
    await turn("Half.", json.dumps({"ok": False, "impossible": impossible}), "All.", '{"ok": true}')
    assert len(model_server.requests) == requests


async def test_a_prompt_handler_after_a_failure_lets_the_turn_go_on(project, turn, model_server):
    claude_hooks(project, PostToolUseFailure=group(type="prompt", prompt="Was it bad?"))
    await turn(call("bash", command="exit 3"), NO)
    assert "why" in model_server.tool_results[0]


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        (says(specific("PreToolUse", permissionDecison="deny")), "permissionDecision"),
        (says({"hookSpecificOuput": DENY["hookSpecificOutput"]}), "hookSpecificOutput"),
        (says({"desicion": "block"}), "decision"),
        (says({"updatedInput": {"command": "true"}}), "updatedInput"),
    ],
)
@pytest.mark.parametrize("on_failure", ["warn", "block"])
async def test_a_stray_key_is_a_failure(project, touch, console, model_server, command, meant, on_failure):
    claude_hooks(project, PreToolUse=group(command, onFailure=on_failure))
    assert await touch() == (on_failure == "warn")
    assert f'Write "{meant}"' in (console.text if on_failure == "warn" else model_server.tool_results[0])


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        (says({"permissionDecision": "deny"}), "permissionDecision"),
        ("echo hello; " + says({"permission_decision": "deny"}), "permissionDecision"),
        (says(specific("PreToolUse", decision="block")), "decision"),
    ],
)
async def test_a_misplaced_denial_blocks_and_is_reported(project, touch, console, command, meant):
    claude_hooks(project, PreToolUse=group(command))
    assert not await touch()
    assert f'Write "{meant}"' in console.text


async def test_a_stray_key_does_not_undo_a_deny(project, touch):
    claude_hooks(project, PreToolUse=group(says(DENY | {"updatedInput": {}})))
    assert not await touch()


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("cat", False),
        (says(decide("allow") | {"permissionDecision": "allow", "suppressOutput": True}), False),
        (says({"additionalContext": "note"}), True),
    ],
)
async def test_a_key_that_loses_no_verdict_is_no_failure(project, touch, console, command, told):
    claude_hooks(project, PreToolUse=group(command, onFailure="block"))
    assert await touch()
    assert ("does nothing there" in console.text) == told
