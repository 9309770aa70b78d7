import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from tests.support.files import write
from tests.support.formats import LOG, activated, model_read
from tests.support.model_server import call
from tests.support.session import recorded, says


def configure(project, **events):
    activated(project, "hooks.json", {"hooks": events})


async def test_the_payloads(project, turn):
    configure(project, **{event: [{"run": LOG}] for event in ("PreToolUse", "PostToolUse", "Stop")})
    await turn(call("echo", text="hi"))
    keys = ("event", "tool_name", "tool_input", "tool_result", "cwd")
    assert [[each[key] for key in keys] for each in recorded(project.root / "log")] == [
        ["PreToolUse", "echo", {"text": "hi"}, None, str(project.root)],
        ["PostToolUse", "echo", {"text": "hi"}, "hi", str(project.root)],
        ["Stop", None, None, None, str(project.root)],
    ]


@pytest.mark.parametrize(
    ("matcher", "runs"),
    [
        ("*", False),
        ("bash", False),
        ("BASH", False),
        ("file_edit|bash", False),
        ("bas", True),
        ("echo", True),
    ],
)
async def test_a_matcher_is_a_star_or_whole_names(project, touch, matcher, runs):
    configure(project, PreToolUse=[{"matcher": matcher, "run": "exit 1"}])
    assert await touch() == runs


@pytest.mark.parametrize("code", [1, 2, 3, 127])
async def test_any_exit_code_blocks_with_the_output(project, touch, model_server, code):
    configure(project, PreToolUse=[{"run": f"echo out; echo err >&2; exit {code}"}])
    assert not await touch()
    assert model_server.tool_results[0].endswith("tool blocked by PreToolUse hook: out\nerr")


async def test_each_post_tool_run_shows_how_it_went(project, turn, console, model_server):
    entries = [{"run": says({"context": "formatted"})}, {"run": "echo broken >&2; exit 1"}]
    configure(project, PostToolUse=entries, PostToolUseFailure=[{"run": LOG}])
    await turn(call("echo", text="hi"))
    assert console.text.count("hook: PostToolUse echo ok") == 1
    assert "(PostToolUse-2) could not run" in console.text
    assert "formatted" in model_read(model_server)
    assert not recorded(project.root / "log")


async def test_a_native_reply_may_rewrite(project, touch):
    configure(project, PreToolUse=[{"run": says({"args": {"command": "touch other"}})}])
    assert not await touch()
    assert (project.root / "other").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"PreToolUse": [\n{"matcher": "bash"}]}', r"hooks.json:3: PreToolUse\[0\].run: missing"),
        ('{\n"PreToolUs": []}', "hooks.json:2: PreToolUs: .* Did you mean PreToolUse"),
        ('{"PreToolUse": [{"run": "true",\n"when": "x"}]}', r"hooks.json:2: PreToolUse\[0\].when: "),
        ('{"PreToolUse": [{"run": "true", "blocking": false}]}', r"PreToolUse\[0\].blocking: "),
        ('{"hook": {"PreToolUse": [{"run": "true"}]}}', "hooks.json:1: hook: "),
        ('{\n"PreToolUse": [}', "hooks.json:2"),
    ],
)
async def test_a_gate_that_cannot_be_honoured_stops_the_run(project, start, text, cause):
    activated(project, "hooks.json", text)
    with pytest.raises(ConfigError, match=cause):
        await start()


async def test_any_other_such_handler_is_skipped_and_the_rest_loads(project, touch, console):
    configure(project, Lunch=[{"run": LOG}], Stop=[{"run": LOG, "when": "x"}], PreToolUse=[{"run": "exit 1"}])
    assert not await touch()
    assert console.text.count("Skipped") == 2
    assert not recorded(project.root / "log")


async def test_commands_run_in_the_project_from_a_folder_inside_it(project, touch, monkeypatch):
    configure(project, PreToolUse=[{"run": "test -d sub"}])
    write(project.root / "sub/file", "")
    monkeypatch.chdir(project.root / "sub")
    assert await touch(project=find_project())


@pytest.mark.parametrize(
    ("option", "runs"), [({"enabled": False}, True), ({"enabled": True, "async": False}, False)]
)
async def test_an_entry_may_be_switched_off(project, touch, option, runs):
    configure(project, PreToolUse=[{"run": "exit 1"} | option])
    assert await touch() == runs
