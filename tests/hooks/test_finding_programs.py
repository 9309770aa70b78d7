"""The variables, programs and scripts that a manifest's command gets."""

import pytest

from superagent.core.project import find_project
from tests.hooks.test_gitlinks import add_gitlink
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler


def with_command(project, command, files=None, **more):
    return active_hook(project, "a", slash_commands=[{"name": "go", "command": command}], files=files, **more)


@pytest.mark.parametrize(
    ("value", "expanded"),
    [
        ("${UNSET:-fall back}", "fall back"),
        ("${EMPTY:-x}|${EMPTY-x}|${UNSET-x}", "x||x"),
        ("${SET:-x}", "${EMPTY}"),
        ("${UNSET:-${EMPTY:-${SET}}}/b", "${EMPTY}/b"),
        ('${UNSET:-{"a": 1}}', '{"a": 1}'),
        ("$SET ${UNSET:-$(echo x)} ${UNSET}", "$SET $(echo x) "),
    ],
)
async def test_env_expands_fallbacks(project, start, monkeypatch, value, expanded):
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("SET", "${EMPTY}")
    with_command(project, "printenv U", env={"U": value})
    assert (await enter(await start(), "/go")).text == expanded


@pytest.mark.parametrize("value", ["${TOKEN:-none}", "${UNSET:-${TOKEN}}"])
async def test_a_value_with_a_fallback_is_masked_in_the_journal(project, start, monkeypatch, value):
    monkeypatch.setenv("TOKEN", "hunter2")
    with_command(project, "printenv U", env={"U": value})
    app = await start()
    assert (await enter(app, "/go")).text == "hunter2"
    assert [entry["stdout"] for entry in app.agent.hooks.journal.entries()] == ["***\n"]


async def test_a_program_in_node_modules_is_found_once_it_is_installed(project, start):
    folder = with_command(project, "own-linter")
    app = await start()
    assert (await enter(app, "/go")).status == "failed"
    write(folder / "node_modules/.bin/own-linter", "#!/bin/sh\necho linted").chmod(0o755)
    assert (await enter(app, "/go")).text == "linted"


@pytest.mark.parametrize(
    "command",
    [
        "sh run.sh",
        "./run.sh",
        "sh './run.sh' | cat",
        'sh "run.sh"',
        "bash -c 'sh run.sh'",
        'bash -c "sh run.sh"',
        "bash -c './run.sh x'",
        "bash -c './run.sh'",
        ["sh", "run.sh"],
        ["bash", "-c", "sh run.sh"],
    ],
    ids=str,
)
async def test_a_command_in_the_project_finds_the_hooks_script(tmp_path, start, command):
    (tmp_path / "it's $here").mkdir()
    project = find_project(tmp_path / "it's $here")
    folder = with_command(project, command, {"run.sh": "#!/bin/sh\npwd"}, cwd="project")
    (folder / "run.sh").chmod(0o755)
    app = await start(project=project)
    assert (await enter(app, "/go")).text == str(project.root)
    assert app.agent.hooks.active["a"].scripts == [folder / "run.sh"]


@pytest.mark.parametrize(("command", "warns"), [("sh run.sh", True), ('sh "$SUPERAGENT_CWD/run.sh"', False)])
async def test_the_projects_script_runs_where_both_have_one(project, start, console, command, warns):
    with_command(project, command, {"run.sh": "echo hook"}, cwd="project")
    write(project.root / "run.sh", "echo project")
    assert (await enter(await start(), "/go")).text == "project"
    assert ("the project's run.sh runs, not the hook's own" in console.text) == warns


async def test_a_file_made_during_the_turn_does_not_take_over_a_guard(project, start, model_server):
    gate = handler("pre_tool", "sh gate.sh", cwd="project")
    active_hook(project, "a", gate, files={"gate.sh": "! grep -q forbidden || exit 2"})
    model_server.script(call("bash", command="touch gate.sh"), call("bash", command="touch forbidden"))
    outcome = await enter(await start(model_server, allow=("bash",)), "go")
    assert (project.root / "gate.sh").exists()
    assert not (project.root / "forbidden").exists()
    assert "changed" in outcome.text


@pytest.mark.parametrize("words", [["ih", "list"], ["ih", "activate", "a"], ["--activate", "a", "/skills"]])
def test_a_teammate_with_an_empty_gitlink_is_told_the_cause(project, words):
    add_gitlink(project.root, "internal-hooks/a")
    done = superagent(project, *words)
    assert "superagent ih share a" in " ".join((done.stdout + done.stderr).split())
