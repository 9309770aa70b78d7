import json
import os
import subprocess

import pytest

from superagent.settings import SECTION
from tests.support.files import write
from tests.support.program import PROGRAM, superagent
from tests.support.python_hooks import python_source
from tests.support.session import active_hook, handler, recorded, says, switch_on

mcp = pytest.importorskip("mcp")

WORD = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
TOOLS = [
    {"name": "echo", "description": "Echo.", "parameters": WORD, "command": "tee ran", "read_only": True},
    {"name": "risky", "description": "Ask first.", "command": "touch ran", "confirm": True},
]


def connect(project, *words, **options):
    args = ["--cwd", str(project.root), *words]
    return mcp.Client(mcp.StdioServerParameters(command=PROGRAM, args=args, env=dict(os.environ)), **options)


async def call(client, name, **args):
    result = await client.call_tool(name, args)
    return result.is_error, "\n".join(part.text for part in result.content)


async def test_the_official_client_lists_and_calls_a_tool_through_the_pipeline(project):
    handlers = handler("pre_tool", "cat >> seen"), handler("post_tool", says({"context": "Noted."}))
    folder = active_hook(project, "tools", *handlers, tools=TOOLS)

    async with connect(project, "mcp") as client:
        echo, risky = (await client.list_tools()).tools
        assert (echo.name, echo.input_schema, echo.annotations.read_only_hint) == ("echo", WORD, True)
        assert not risky.annotations.read_only_hint

        for name, said in (("echo", "word"), ("risky", "--allow risky"), ("ecko", "Did you mean echo")):
            failed, text = await call(client, name)
            assert failed
            assert said in text
        assert not (folder / "ran").exists()

        failed, text = await call(client, "echo", word="é")
        assert not failed
        assert text.startswith('{"word":"é"}')
        assert text.endswith("Noted.")
        assert [each["toolName"] for each in recorded(folder / "seen")] == ["risky", "echo"]

        active_hook(project, "wall", handler("pre_tool", says({"decision": "deny", "reason": "No."})))
        assert await call(client, "echo", word="x") == (True, 'Hook "wall" denied this: No.')

        write(project.hooks_folder / "wall/hook.json", {})
        failed, text = await call(client, "echo", word="x")
        assert failed
        assert "ih activate wall" in text
    assert json.loads((folder / "ran").read_text()) == {"word": "é"}


@pytest.mark.parametrize(("flags", "refused"), [([], True), (["--agent", "claude"], False)])
async def test_an_agents_own_hooks_are_left_to_it(project, flags, refused):
    active_hook(project, "tools", tools=TOOLS)
    entry = {"hooks": [{"type": "command", "command": "exit 2"}]}
    write(project.root / ".claude/settings.json", {"hooks": {"PreToolUse": [entry]}})
    switch_on(project, ".claude/settings.json")

    async with connect(project, "--allow", "risky", "mcp", *flags) as client:
        assert (await call(client, "risky"))[0] == refused


def test_a_signal_ends_it_while_the_client_is_silent(project):
    pipe = subprocess.PIPE
    with subprocess.Popen([PROGRAM, "mcp"], cwd=project.root, stdin=pipe, stdout=pipe, bufsize=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1

        server.terminate()

        assert server.wait(30) == 130


def test_it_refuses_to_start_with_a_broken_hook(project):
    write(active_hook(project, "guard") / "hook.json", "{")

    done = superagent(project, "mcp")

    assert (done.returncode, done.stdout) == (2, "")
    assert "hook.json:1" in done.stderr


async def test_the_hooks_flag_applies_and_a_python_hooks_child_gets_no_requests(project):
    active_hook(project, "tools", tools=TOOLS)
    body = "import subprocess\nsubprocess.run('echo noise; cat', shell=True, timeout=20)\nreturn False"
    write(project.root / "check.py", python_source("pre_tool", body))

    async with connect(project, "--hooks", "{pre_tool: [{file: check.py}]}", "mcp") as client:
        failed, text = await call(client, "echo", word="x")

    assert failed and 'Hook "--hooks" denied this' in text and "Timeout" not in text


def change_settings(project, **values):
    path = project.settings_folder / "model-config.json"
    settings = json.loads(path.read_text())
    write(path, settings | {SECTION: settings.get(SECTION, {}) | values})


async def test_a_deny_rule_that_is_added_while_it_runs_is_heeded(project):
    folder = active_hook(project, "tools", tools=TOOLS)

    async with connect(project, "mcp") as client:
        assert not (await call(client, "echo", word="before"))[0]

        change_settings(project, deny=["echo"])

        assert (await call(client, "echo", word="after"))[0]
        assert [tool.name for tool in (await client.list_tools()).tools] == ["risky"]
    assert json.loads((folder / "ran").read_text()) == {"word": "before"}


@pytest.mark.parametrize(("mode", "runs"), [("default", True), ("plan", False)])
async def test_the_permission_mode_of_the_settings_applies(project, mode, runs):
    folder = active_hook(
        project, "tools", tools=[{"name": "mark", "description": "Mark.", "command": "touch ran"}]
    )
    change_settings(project, permissionMode=mode)

    async with connect(project, "mcp") as client:
        failed, _ = await call(client, "mark")

    assert (not failed, (folder / "ran").exists()) == (runs, runs)


async def test_settings_that_break_while_it_runs_are_named_to_the_client(project):
    active_hook(project, "tools", tools=TOOLS)

    async with connect(project, "mcp") as client:
        change_settings(project, permissionMod="plan")

        with pytest.raises(mcp.MCPError, match="Did you mean permissionMode"):
            await client.list_tools()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_that_can_ask_gets_the_question_about_a_confirm_tool(project, mode):
    folder = active_hook(project, "tools", handler("pre_tool", "cat >> seen"), tools=TOOLS)
    answers = ["decline", "accept"]
    questions = []

    async def ask(context, params):
        questions.append(params.message)
        return mcp.types.ElicitResult(action=answers.pop(0))

    async with connect(project, "mcp", mode=mode, elicitation_callback=ask) as client:
        assert "declined" in (await call(client, "risky"))[1]
        assert not (folder / "ran").exists()
        assert not (await call(client, "risky"))[0]
        assert (folder / "ran").exists()
        assert not (await call(client, "echo", word="no question"))[0]

    assert ["Allow risky?" in question for question in questions] == [True, True]
    assert len(recorded(folder / "seen")) == 3
