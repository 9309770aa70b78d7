import json
import stat
from pathlib import Path

import pytest

from superagent.core.environment import Environment
from superagent.core.project import find_project
from superagent.hooks.engine import journal
from superagent.hooks.event_table import Event
from superagent.hooks.scripts import find_scripts
from tests.support.files import is_running, wait_until, write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, recorded, says

pytestmark = pytest.mark.usefixtures("every_mode")

ARGV = "import json, sys; print(json.dumps([sys.argv[1:], sys.stdin.read()]))"


def tool(project, command, **more):
    return active_hook(project, "t", tools=[{"name": "t", "description": "T", "command": command, **more}])


async def run_tool(start, args=None):
    return await (await start()).agent.pipeline.call("t", args or {})


async def test_a_hook_that_leaves_a_background_child_has_finished(project, start):
    tool(project, "sleep 20 & echo $!", timeout=15)
    result = await run_tool(start)
    assert not result.is_error and is_running(int(result.text))


async def test_a_timeout_ends_the_whole_process_group(project, start):
    folder = tool(project, "sleep 300 & echo $! > pid; wait", timeout=1)
    assert "timed out" in (await run_tool(start)).text
    wait_until(lambda: not is_running(int((folder / "pid").read_text())))


async def test_stdin_is_closed_on_every_event(project, start, console, model_server):
    active_hook(project, "reader", *(handler(event, "cat >/dev/null", timeout=20) for event in Event))
    model_server.script(call("system_date"))
    app = await start(model_server)
    assert [(await enter(app, line)).status for line in ("go", "/compact")] == ["done", "done"]
    assert "could not run" not in console.text


@pytest.mark.parametrize("command", ["exit 0", "head -c 1000000 /dev/zero | tr '\\0' x; cat >/dev/null"])
async def test_a_large_payload_breaks_no_pipe(project, start, command):
    active_hook(project, "sentry", handler("pre_tool", command, timeout=30))
    app = await start(permission_mode="bypass")
    result = await app.agent.pipeline.call("file_write", {"file_path": "big", "content": "x" * 2_000_000})
    assert not result.is_error


async def test_a_tool_that_never_stops_writing_ends_at_the_limit(project, start):
    tool(project, "yes")
    result = await run_tool(start)
    assert result.is_error and "limit" in result.text and "cut" in result.text
    assert len(result.text) < 50_000


@pytest.mark.parametrize(
    "command",
    ["python3 argv.py", ["python3", "argv.py"], "true && python3 argv.py;", 'python3 argv.py "$@" | cat'],
)
async def test_typed_words_are_never_expanded(tmp_path, start, command):
    project = find_project(write(tmp_path / "my proj's $dir/é/file", "").parent)
    folder = active_hook(
        project, "h", slash_commands=[{"name": "cmd", "command": command}], files={"argv.py": ARGV}
    )
    outcome = await enter(await start(project=project), """/cmd $(touch x); it's "a b" *""")
    assert json.loads(outcome.text) == [["$(touch", "x);", "it's", "a b", "*"], ""]
    assert not list(tmp_path.rglob("x")) and folder.exists()


@pytest.mark.parametrize(
    "command", ["true &", "true; A=1", "true\n", "true; >/dev/null", "for i in 1; do :; done"]
)
async def test_typed_words_never_become_a_command(project, start, command):
    folder = active_hook(project, "h", slash_commands=[{"name": "cmd", "command": command}])
    assert (await enter(await start(), "/cmd touch ran")).status == "done"
    assert not (folder / "ran").exists()


async def test_unstorable_output_is_cleaned_before_the_next_request(project, start, model_server):
    tool(project, r"printf 'a\000b\377c'")
    active_hook(project, "odd", handler("post_tool", says({"context": "half \ud83d"})))
    model_server.script(call("t"))
    assert (await enter(await start(model_server), "go")).text == "Done."
    assert model_server.tool_results[0].startswith("a\ufffdb\ufffdc")
    assert model_server.tool_results[0].endswith("half \ufffd")


async def test_a_tool_gets_validated_arguments_and_its_failure_is_a_result(project, start):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    folder = tool(project, "cat >> seen; echo bad input >&2; exit 3", parameters=schema)
    assert "Invalid arguments" in (await run_tool(start, {"n": "x"})).text
    assert (await run_tool(start, {"n": 1})).text == "The tool t exited with code 3.\nbad input"
    assert recorded(folder / "seen") == [{"n": 1}]


@pytest.mark.parametrize(
    ("more", "in_project"),
    [({}, False), ({"cwd": "project"}, True), ({"command": "sh internal-hooks/t/where.sh"}, True)],
)
async def test_the_folder_and_variables(project, start, more, in_project):
    script = 'pwd -P; echo "$SUPERAGENT_HOOK_DIR"; echo "$SUPERAGENT_CWD"; echo "$SUPERAGENT_WORKSPACE"'
    folder = tool(project, **{"command": script} | more)
    write(folder / "where.sh", script)
    places = [project.root if in_project else folder, folder, project.root, project.root]
    assert (await run_tool(start)).text.split("\n") == list(map(str, places))


async def test_a_script_with_no_shebang_runs(project, start):
    write(tool(project, "./plain") / "plain", "echo fine").chmod(0o755)
    assert (await run_tool(start)).text == "fine"


async def test_env_expands_and_is_masked_in_a_private_journal(project, start, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", 'to"ken-123')
    tool(project, 'echo "$AUTH"', env={"AUTH": "Bearer ${MY_TOKEN}"})
    app = await start()
    assert (await app.agent.pipeline.call("t", {})).text == 'Bearer to"ken-123'
    assert [entry["stdout"] for entry in app.hooks.journal.entries()] == ["Bearer ***\n"]
    assert stat.S_IMODE(app.hooks.journal.path.stat().st_mode) == 0o600


async def test_the_journal_is_bounded_and_survives_a_torn_line(project, start, monkeypatch):
    monkeypatch.setattr(journal, "MAX_FILE_BYTES", 1000)
    tool(project, "cat")
    app = await start()
    for number in range(30):
        await app.agent.pipeline.call("t", {"n": number})
    with app.hooks.journal.path.open("a") as file:
        file.write('{"journal":1,"id":"to')
    await app.agent.pipeline.call("t", {"n": 30})
    numbers = [entry["input"]["n"] for entry in app.hooks.journal.entries()]
    assert numbers == list(range(numbers[0], 31)) and numbers[0] > 10


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("node index.js --event", ["index.js"]),
        ("python3 -u check count", ["check"]),
        ("python3 check count", ["check"]),
        ("A=1 ./run log.txt >> out.sh", ["run"]),
        ('/usr/bin/python3 "$DIR/a b.py" | sh b.sh', ["/hook/a b.py", "b.sh"]),
        ("sh -c 'echo a.py'; prettier \"$FILE.js\" *.js", []),
        (("bin/guard", "x"), ["bin/guard"]),
        ("cd sub && sh a.sh", ["sub/a.sh"]),
        ('cd "$(dirname "$0")" && sh a.sh', ["a.sh"]),
        ("cd $(pwd); sh a.sh", ["a.sh"]),
        ('cd "$(git rev-parse --show-toplevel)" && sh a.sh', ["/project/a.sh"]),
        ('sh "$(git rev-parse --show-toplevel)/a.sh"', ["/project/a.sh"]),
    ],
)
def test_the_scripts_that_a_command_names(command, scripts):
    assert find_scripts(
        command, Path("/here"), {"DIR": "/hook", "SUPERAGENT_CWD": "/project"}, Environment.of_process()
    ) == tuple(Path("/here") / each for each in scripts)


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("(echo x)", "x"),
        ("{ echo x; } 2>&1", "x"),
        ("if true; then echo x; fi >&1", "x"),
        ("cat <<END\nx\nEND", "x"),
        ("echo x # a note", "x one"),
        ("echo $(echo x) '#' 2>&1", "x # one"),
    ],
)
async def test_typed_words_break_no_shell_line(project, start, command, printed):
    active_hook(project, "h", slash_commands=[{"name": "cmd", "command": command}])
    assert (await enter(await start(), "/cmd one")).text == printed


async def test_one_hooks_secret_is_masked_in_anothers_journal_entry(project, start, monkeypatch):
    monkeypatch.setenv("TOKEN", "tok_123")
    leak = {"name": "t", "description": "T", "command": "echo $KEY", "env": {"KEY": "${TOKEN}"}}
    active_hook(project, "leak", tools=[leak])
    active_hook(project, "log", handler("post_tool", "true"))
    app = await start()
    assert (await app.agent.pipeline.call("t", {})).text == "tok_123"
    assert "tok_123" not in app.hooks.journal.path.read_text()
