"""`permission_request`, `subagent_start`, `post_compact`, and what Claude Code's hooks expect of older events."""

import json

import pytest

from tests.support.formats import LOG, claude_hooks, group, model_read, specific
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, recorded, says


def answer(behavior, **more):
    return says(specific("PermissionRequest", decision={"behavior": behavior, **more}))


@pytest.mark.parametrize(
    ("command", "runs", "text"),
    [
        (says({"decision": "allow"}), True, ""),
        (says({"decision": "deny", "reason": "Not now."}), False, "Not now."),
        ("exit 1", False, "could not run"),
        ("true", False, "nobody answered"),
    ],
)
async def test_a_handler_answers_a_question(project, start, command, runs, text):
    folder = active_hook(project, "h", handler("permission_request", f"{LOG}; {command}"))
    pipeline = (await start()).agent.pipeline
    await pipeline.call("echo", {"text": "No question here."})
    assert text in (await pipeline.call("bash", {"command": "touch ran"})).text
    assert (project.root / "ran").exists() == runs
    [payload] = recorded(folder / "log")
    assert (payload["question"], payload["commands"]) == ("bash needs approval.", [["touch", "ran"]])


async def test_it_cannot_answer_for_a_protected_path_or_another_hook(project, start):
    active_hook(project, "yes", handler("permission_request", says({"decision": "allow"})))
    active_hook(
        project, "asks", handler("pre_tool", says({"decision": "ask"}), matches={"tool_name": "bash"})
    )
    pipeline = (await start()).agent.pipeline
    assert (await pipeline.call("file_write", {"file_path": ".git/x", "content": ""})).is_error
    assert (await pipeline.call("bash", {"command": "touch ran"})).is_error


@pytest.mark.parametrize(
    ("command", "runs", "text"),
    [
        (answer("allow"), True, ""),
        (answer("deny", message="Not now."), False, "Not now."),
        (answer("allow", updatedInput={"command": "true"}), False, "nobody answered"),
        (answer("alow"), False, "nobody answered"),
    ],
)
async def test_claude_codes_form_of_an_answer(project, start, command, runs, text):
    claude_hooks(project, PermissionRequest=group(command, "Bash"))
    assert text in (await (await start()).agent.pipeline.call("bash", {"command": "touch ran"})).text
    assert (project.root / "ran").exists() == runs


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_an_exported_answer_reaches_claude_code(project, decision):
    active_hook(project, "h", handler("permission_request", says({"decision": decision})))
    superagent(project, "ih", "export", "--agents", "claude")
    assert "PermissionRequest" in (project.root / ".claude/settings.local.json").read_text()
    payload = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "x"}}
    run = superagent(project, "ih", "fire", "--agent", "claude", stdin=json.dumps(payload))
    assert json.loads(run.stdout)["hookSpecificOutput"]["decision"]["behavior"] == decision


async def test_subagent_start_gives_the_sub_agent_context(project, start, model_server):
    folder = active_hook(project, "h", handler("subagent_start", f"{LOG}; {says({'context': 'NATIVE'})}"))
    context = says(specific("SubagentStart", additionalContext="CLAUDE"))
    claude_hooks(project, SubagentStart=group(context, "general-purpose") + group("touch other", "Explore"))
    model_server.script(call("subagent", name="general-purpose", prompt="Look."))
    await enter(await start(model_server), "go")
    first_message = model_server.requests[1]["messages"][1]["content"]
    assert "NATIVE" in first_message
    assert "CLAUDE" in first_message
    assert "NATIVE" not in model_read(model_server)
    assert [(each["subagent"], each["prompt"]) for each in recorded(folder / "log")] == [
        ("general-purpose", "Look.")
    ]
    assert not (project.root / "other").exists()


async def test_only_claude_codes_format_blocks_a_compaction_and_post_compact_has_the_summary(
    project, start, model_server
):
    folder = active_hook(project, "h", handler("pre_compact", "exit 2"), handler("post_compact", LOG))
    claude_hooks(project, PreCompact=group("test -e once || { touch once; echo Wait. >&2; exit 2; }"))
    app = await start(model_server)
    model_server.script(call("echo", text="x"), "Done.", "The summary.")
    await enter(app, "go")
    assert "blocks the compaction: Wait." in (await enter(app, "/compact")).text
    assert (await enter(app, "/compact")).status == "done"
    assert [(each["trigger"], each["summary"]) for each in recorded(folder / "log")] == [
        ("manual", "The summary.")
    ]


async def test_the_env_file_reaches_the_shell_and_goes_with_the_session(project, start):
    claude_hooks(project, SessionStart=group("""echo 'export NAME="a b"' >> "$CLAUDE_ENV_FILE" """))
    app = await start(allow=["bash"])
    assert (await app.agent.pipeline.call("bash", {"command": "printenv NAME"})).text == "a b"
    await app.close()
    assert list(project.state_folder.glob("session-env/*")) == []


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (says(specific("PreToolUse", additionalContext="LATE")), "async"),
        ("echo LATE >&2; exit 2", "asyncRewake"),
    ],
)
async def test_what_an_async_handler_says_reaches_a_later_request(
    project, start, model_server, command, option
):
    claude_hooks(project, PreToolUse=group(command, "echo", **{option: True}))
    app = await start(model_server)
    model_server.script(call("echo", text="x"))
    await enter(app, "one")
    await app.hooks._engine.close()
    await enter(app, "two")
    assert model_read(model_server).count("LATE") == 1


async def test_a_tool_call_restarts_the_count_of_claude_codes_stop_denials(
    project, start, model_server, console
):
    claude_hooks(project, Stop=group("echo More. >&2; exit 2"))
    model_server.script(*["Done.", call("echo", text="x")] * 10)
    await enter(await start(model_server), "go")
    assert len(model_server.requests) == 20 + 9
    assert "sent back 8 times" in console.text


async def test_the_transcript_has_each_answers_model_and_usage(project, start, model_server):
    claude_hooks(project, Stop=group(LOG))
    app = await start(model_server)
    await enter(app, "go")
    [payload] = recorded(project.root / "log")
    message = recorded(project.root / payload["transcript_path"])[-1]["message"]
    assert message["model"] == "scripted"
    assert message["usage"]["output_tokens"] == app.agent.spending.turn.total.output > 0
