"""What a Claude Code hook is given, and when."""

import os
from pathlib import Path

import pytest

from tests.support.files import until, write
from tests.support.formats import LOG, activated, claude_hooks, group
from tests.support.model_server import call
from tests.support.session import enter, recorded, switch_on


@pytest.fixture
def logged(project):
    def logged(*events):
        claude_hooks(project, **dict.fromkeys(events, group(LOG)))
        return lambda: recorded(project.root / "log")

    return logged


async def test_the_events_of_a_conversation(project, logged, turn):
    seen = logged("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
    app = await turn("Finished.")
    await enter(app, "/compact")
    await app.close()
    common = {
        "session_id": app.agent.session_id,
        "cwd": str(project.root),
        "permission_mode": "bypassPermissions",
    }
    expected = [
        {"hook_event_name": "SessionStart", "source": "startup"},
        {"hook_event_name": "UserPromptSubmit", "prompt": "Go."},
        {"hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": "Finished."},
        {"hook_event_name": "PreCompact", "trigger": "manual"},
        {"hook_event_name": "SessionStart", "source": "compact"},
        {"hook_event_name": "SessionEnd", "reason": "other"},
    ]
    for payload, own in zip(seen(), expected, strict=True):
        assert payload.items() >= (common | own).items()


async def test_a_question_is_a_notification(project, touch, console):
    claude_hooks(project, Notification=group(LOG, "permission_prompt") + group("touch idle", "idle_prompt"))
    console.answers = ["no"]
    assert not await touch(permission_mode="default")
    await until(lambda: recorded(project.root / "log"))
    assert not (project.root / "idle").exists()


async def test_a_shell_line_succeeds_or_fails(logged, turn):
    seen = logged("PostToolUse", "PostToolUseFailure")
    await turn(
        call("bash", command="echo out; echo err >&2", timeout=5), call("bash", command="echo bad; exit 3")
    )
    good, bad = seen()
    assert (good["hook_event_name"], good["tool_name"], good["tool_use_id"]) == (
        "PostToolUse",
        "Bash",
        "call_1",
    )
    assert good["tool_input"]["timeout"] == 5000
    assert good["tool_response"] == {
        "stdout": "out\nerr",
        "stderr": "",
        "interrupted": False,
        "isImage": False,
    }
    assert (bad["hook_event_name"], bad["error"]) == ("PostToolUseFailure", "Exit code 3\nbad")


async def test_file_tools_have_claudes_names_and_absolute_paths(project, logged, turn):
    seen, path = logged("PostToolUse"), str(project.root / "a.txt")
    await turn(
        call("file_write", file_path="a.txt", content="one\n"),
        call("read_file", file_path="./a.txt"),
        call("file_edit", file_path=".claude/../a.txt", old_string="one", new_string="two"),
        call("glob", pattern="*.txt"),
        call("grep", pattern="^TWO", ignore_case=True),
    )
    assert [each["tool_name"] for each in seen()] == ["Write", "Read", "Edit", "Glob", "Grep"]
    assert [each["tool_input"]["file_path"] for each in seen()[:3]] == [path] * 3
    written, read, edited, globbed, grepped = (each["tool_response"] for each in seen())
    assert (written["type"], written["filePath"], read["file"]["content"]) == ("create", path, "one")
    assert (edited["filePath"], edited["newString"]) == (path, "two")
    assert globbed["filenames"] == grepped["filenames"] == ["a.txt"]
    assert seen()[4]["tool_input"]["-i"] is True


async def test_a_subagent_is_guarded_and_has_its_own_stop(project, logged, turn):
    seen = logged("PreToolUse", "SubagentStop", "Stop", "UserPromptSubmit")
    write(project.root / ".agent/agents/helper.md", "Help.")
    switch_on(project, ".agent/agents")
    await turn(call("subagent", name="helper", prompt="Look."), call("bash", command="true"), "Helped.")
    assert [(each["hook_event_name"], each.get("tool_name"), each.get("agent_type")) for each in seen()] == [
        ("UserPromptSubmit", None, None),
        ("PreToolUse", "Agent", None),
        ("PreToolUse", "Bash", "helper"),
        ("SubagentStop", None, "helper"),
        ("Stop", None, None),
    ]


async def test_the_transcript_is_current_when_a_hook_starts(project, turn):
    copy = """cp "$(sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/')" copy"""
    claude_hooks(project, PreToolUse=group("true"), Stop=group(copy))
    app = await turn(call("bash", command="echo hi"), "Finished.")
    lines = recorded(project.root / "copy")
    assert [each["parentUuid"] for each in lines] == [None, *(each["uuid"] for each in lines[:-1])]
    prompt, use, result, answer = (each["message"]["content"] for each in lines)
    assert prompt == "Go."
    assert use == [{"type": "tool_use", "id": "call_1", "name": "Bash", "input": {"command": "echo hi"}}]
    assert (result[0]["type"], result[0]["tool_use_id"]) == ("tool_result", "call_1")
    assert answer == [{"type": "text", "text": "Finished."}]
    assert '"role":"assistant"' in (project.root / "copy").read_text()
    await enter(app, "/compact")
    await enter(app, "More.")
    assert len(recorded(project.root / "copy")) == len(app.agent.messages)


async def test_transcripts_are_private_and_old_ones_go(project, logged, turn):
    seen = logged("Stop")
    old, recent = (
        write(project.state_folder / f"transcripts/{name}.jsonl", "") for name in ("old", "recent")
    )
    os.utime(old, (0, 0))
    await turn()
    assert Path(seen()[0]["transcript_path"]).stat().st_mode & 0o777 == 0o600
    assert (old.exists(), recent.exists()) == (False, True)


async def test_commands_run_under_bash_with_an_env_of_their_own(project, turn, model_server):
    line = '[[ $CLAUDE_PROJECT_DIR == "$PWD" ]] && echo "$A $B" > seen'
    settings = {"hooks": {"PreToolUse": group(line)}, "env": {"A": "${HOME}", "B": "shared"}}
    activated(project, ".claude/settings.json", settings)
    activated(project, ".claude/settings.local.json", {"env": {"B": "local"}})
    await turn(call("bash", command="echo [$A]"))
    assert (project.root / "seen").read_text() == "${HOME} local\n"
    assert "[]" in model_server.tool_results[0]


async def test_args_need_no_shell(project, touch):
    claude_hooks(project, PreToolUse=group("touch", args=["${CLAUDE_PROJECT_DIR}/a $b"], shell="powershell"))
    await touch()
    assert (project.root / "a $b").exists()


async def test_matching_handlers_run_at_once(project, touch):
    def meet(own, other):
        return group(
            f"touch {own}; until test -e {other}; do sleep 0.01; done", timeout=30, onFailure="block"
        )

    claude_hooks(project, PreToolUse=meet("a", "b") + meet("b", "a"))
    assert await touch()
