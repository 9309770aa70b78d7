import json

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import write
from tests.support.session import active_hook, handler, recorded, says

MASK = """import json, sys
print(json.dumps({"result": json.load(sys.stdin)["result"].replace("hunter2", "***")}))
"""
GREP = {"mode": "content", "numFiles": 1, "filenames": [], "content": "a:1:hunter2"}


def redactor(project, command="python3 mask.py"):
    return active_hook(project, "mask", handler("post_tool", command, rewrites=True), files={"mask.py": MASK})


def after(response):
    return {"tool_name": "Any", "tool_input": {}, "tool_response": response}


@pytest.mark.parametrize(
    ("response", "masked"),
    [
        (
            {"stdout": "a", "stderr": "hunter2", "isImage": False},
            {"stdout": "a\n***", "stderr": "", "isImage": False},
        ),
        ({"type": "text", "file": {"content": "hunter2"}}, {"type": "text", "file": {"content": "***"}}),
        (GREP, GREP | {"content": "a:1:***"}),
        ([{"type": "text", "text": "hunter2"}], [{"type": "text", "text": "***"}]),
    ],
)
async def test_claude_gets_a_masked_result_in_the_tools_own_shape(project, fire, response, masked):
    redactor(project)

    reply = await fire("claude", "post_tool", **after(response))

    assert reply["hookSpecificOutput"] == {"hookEventName": "PostToolUse", "updatedToolOutput": masked}


async def test_a_masked_result_replaces_the_original_in_codex_and_gemini(project, fire):
    redactor(project)

    assert await fire("codex", "post_tool", **after("a hunter2")) == {"decision": "block", "reason": "a ***"}
    assert await fire("codex", "post_tool", **after("harmless")) == {}
    reply = await fire("gemini", "post_tool", **after({"llmContent": "a hunter2"}))
    assert reply == {"decision": "deny", "reason": "a ***"}


@pytest.mark.parametrize("breaks", ["script", "manifest"])
async def test_the_result_is_withheld_when_a_redactor_cannot_run(project, fire, breaks):
    folder = redactor(project, "exit 1")
    if breaks == "manifest":
        write(folder / "hook.json", "{")

    reply = await fire("claude", "post_tool", **after(GREP))

    assert reply["hookSpecificOutput"]["updatedToolOutput"] == GREP | {"content": ""}
    assert "withheld" in reply["hookSpecificOutput"]["additionalContext"]
    assert "hunter2" not in json.dumps(reply)


async def test_the_user_hears_that_claude_cannot_mask_an_error(project, fire):
    redactor(project)

    reply = await fire("claude", "PostToolUseFailure", tool_name="Bash", tool_input={}, error="hunter2")

    assert "gives the model the original" in reply["systemMessage"]


@pytest.mark.parametrize(
    ("agent", "event", "given", "fields"),
    [
        (
            "claude",
            "stop",
            {"last_assistant_message": "Done."},
            {"response": "Done.", "stopHookActive": False},
        ),
        ("gemini", "stop", {"prompt_response": "Done.", "stop_hook_active": True}, {"stopHookActive": True}),
        ("gemini", "user_prompt", {"prompt": "Hi"}, {"prompt": "Hi", "source": "user", "sessionId": "s1"}),
        ("gemini", "pre_compact", {"trigger": "manual"}, {"trigger": "manual"}),
        ("codex", "session_start", {"source": "resume"}, {"source": "resume"}),
        ("codex", "session_start", {"source": "fork"}, {"source": "resume"}),
        ("codex", "post_tool", after("Exit code: 1") | {"tool_name": "Bash"}, {"isError": False}),
        ("codex", "post_tool", after("Exit code: 1") | {"tool_name": "apply_patch"}, {"isError": True}),
        ("claude", "notification", {"message": "Waiting"}, {"message": "Waiting"}),
        ("claude", "post_tool", {"tool_name": "Bash", "tool_input": {}, "error": "No"}, {"isError": True}),
        (
            "gemini",
            "post_tool",
            after({"llmContent": "Output: x\nExit Code: 1"}) | {"tool_name": "run_shell_command"},
            {"toolName": "bash", "isError": True},
        ),
    ],
)
async def test_each_event_arrives_with_our_fields(project, fire, agent, event, given, fields):
    folder = active_hook(project, "spy", handler(event, "cat >> seen"))

    assert await fire(agent, event, **given) == {}

    [payload] = recorded(folder / "seen")
    assert payload.items() >= (fields | {"event": event}).items()


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
async def test_context_goes_to_the_model_and_a_message_to_the_user(project, fire, agent):
    active_hook(project, "tip", handler("user_prompt", says({"context": "Use tabs.", "message": "Tipped."})))

    reply = await fire(agent, "user_prompt", prompt="Hi")

    assert reply["hookSpecificOutput"]["additionalContext"].endswith("Use tabs.")
    assert reply["systemMessage"] == "tip: Tipped."


async def test_a_stop_handler_sends_the_agent_back_five_times_in_a_row(project, fire):
    active_hook(project, "nag", handler("stop", says({"decision": "deny", "reason": "More."})))

    replies = [await fire("codex", "stop", stop_hook_active=time > 0) for time in range(6)]

    assert [reply.get("decision") for reply in replies] == ["block"] * 5 + [None]
    assert "5 times" in replies[-1]["systemMessage"]
    assert (await fire("codex", "stop", stop_hook_active=False))["decision"] == "block"


async def test_a_broken_hook_does_not_keep_the_agent_from_stopping(project, fire):
    write(active_hook(project, "nag") / "hook.json", "{")

    reply = await fire("claude", "stop")

    assert list(reply) == ["systemMessage"]
    assert "cannot be loaded" in reply["systemMessage"]


async def test_gemini_resubmitting_a_stop_reason_is_no_prompt_and_accepts_no_change(project, fire):
    nag = handler("stop", says({"decision": "deny", "reason": "More."}))
    spy = active_hook(project, "nag", nag, handler("user_prompt", "cat >> seen"))
    guard = active_hook(project, "guard", handler("pre_tool", "sh guard.sh"), files={"guard.sh": "exit 2"})
    await fire("gemini", "user_prompt", prompt="Hi")
    reason = (await fire("gemini", "stop"))["reason"]
    write(guard / "guard.sh", "true")

    assert await fire("gemini", "user_prompt", prompt=reason) == {}

    assert [each["prompt"] for each in recorded(spy / "seen")] == ["Hi"]
    with pytest.raises(ConfigError, match="ih activate guard"):
        await fire("gemini", "pre_tool", tool_name="glob", tool_input={})


async def test_a_sub_agent_gets_only_the_handlers_that_follow_it(project, fire):
    handlers = [handler(event, "cat >> seen") for event in ("pre_tool", "stop", "user_prompt")]
    folder = active_hook(project, "spy", *handlers, handler("pre_tool", "exit 2", subagents=False))
    inner = {"agent_id": "a1", "agent_type": "Explore"}

    assert await fire("claude", "pre_tool", **after(""), **inner) == {}
    assert await fire("claude", "SubagentStop", **inner) == {}
    assert await fire("codex", "user_prompt", prompt="Look", **inner) == {}

    assert [each["event"] for each in recorded(folder / "seen")] == ["pre_tool"]
    assert await fire("claude", "pre_tool", **after("")) != {}
