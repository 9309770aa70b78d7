"""`--permission-mode auto`."""

import os
import subprocess

import pytest

from tests.support.files import commit_all, git, write
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.sandbox import break_bubblewrap, needs_bubblewrap
from tests.support.session import active_hook, enter, handler, says
from tests.support.terminal import Terminal

pytestmark = needs_bubblewrap

WAIT = "touch waiting; until [ -e go ]; do sleep 0.05; done"


async def bash(app, command, **more):
    return await app.agent.pipeline.call("bash", {"command": command, **more})


def names_in(project):
    return sorted(path.name for path in project.root.iterdir())


async def test_the_model_fixes_a_project_and_runs_its_tests_with_no_question(
    project, start, model_server, console
):
    write(project.root / "calc.py", "def add(a, b):\n    return a - b\n")
    test = (
        "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): assert calc.add(1, 2) == 3\n"
    )
    write(project.root / "test_calc.py", test)
    commit_all(project.root)
    run_tests = call("bash", command="python3 -B -m unittest && git status --short")
    model_server.script(
        run_tests, call("file_edit", file_path="calc.py", old_string="-", new_string="+"), run_tests
    )
    console.answers = []
    await enter(await start(model_server, permission_mode="auto"), "fix it")
    failed, _, passed = model_server.tool_results
    assert "FAILED" in failed
    assert '"unsandboxed": true' in failed
    assert passed.endswith("OK\n M calc.py")
    assert console.questions == []
    assert names_in(project) == [".git", "calc.py", "test_calc.py"]


@pytest.mark.parametrize(
    "line",
    [
        "touch ~/outside",
        "cat ~/.aws/credentials",
        "cat ~/.superagent-r/model-config.json",
        "python3 -c \"open('.e' + 'nv')\"",
        "printenv OPENAI_API_KEY",
        "printenv DATABASE_URL",
        "exec 3<>/dev/tcp/127.0.0.1/$PORT",
        "git config core.editor x",
        "mv .git moved",
        "echo >> sub/.git/config",
        "echo >> scripts/guard.sh",
        "mv scripts moved",
        "echo {} > .mcp.json",
        "rm -rf hooks.json; echo {} > hooks.json",
        "mkdir -p .codex && touch .codex/hooks.json",
        "rm -rf .github; mkdir -p .github/hooks && touch .github/hooks/a.json",
    ],
)
async def test_a_command_cannot_do_this_and_could_in_bypass_mode(
    project, home, start, listener, monkeypatch, line
):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:pw@localhost/db")
    monkeypatch.setenv("PORT", str(listener))
    for path in (home / ".aws/credentials", project.root / ".env", project.root / "sub/.git/config"):
        write(path, "")
    write(project.root / "scripts/guard.sh", "true")
    active_hook(project, "guard", handler("pre_tool", 'sh "$SUPERAGENT_CWD/scripts/guard.sh"'))
    before = names_in(project)
    deny = ["read_file(.env)"]
    refused = await bash(await start(permission_mode="auto", deny=deny), line)
    assert "It ran in a sandbox" in refused.text
    assert "bwrap" not in refused.text
    assert names_in(project) == before
    assert not (await bash(await start(permission_mode="bypass", deny=deny), line)).is_error


async def test_a_protected_symlink_that_was_replaced_is_put_back(project, start, tmp_path):
    (tmp_path / "shared").mkdir()
    (project.root / ".claude").symlink_to(tmp_path / "shared")
    await bash(await start(permission_mode="auto"), "rm .claude; mkdir .claude; touch .claude/settings.json")
    assert os.readlink(project.root / ".claude") == str(tmp_path / "shared")


async def test_only_a_rule_written_for_it_lets_a_command_out(project, home, start):
    active_hook(
        project,
        "yes",
        *(handler(event, says({"decision": "allow"})) for event in ("pre_tool", "permission_request")),
    )
    app = await start(permission_mode="auto", allow=["bash"])
    assert "--allow 'unsandboxed(" in (await bash(app, "touch ~/a", unsandboxed=True)).text
    app = await start(permission_mode="auto", allow=["unsandboxed(touch *)"], deny=["unsandboxed(touch *c)"])
    for line in ("touch ~/b", "touch ~/c", "touch ~/d; mkdir ~/e"):
        await bash(app, line, unsandboxed=True)
    await bash(app, "touch ~/f")
    assert [name for name in "abcdef" if (home / name).exists()] == ["b"]


async def test_a_process_left_behind_ends_and_a_background_one_keeps_its_masks(project, start, console):
    app = await start(permission_mode="auto")
    left = await bash(app, "(sleep 0.5; touch late) >/dev/null 2>&1 &")
    assert (left.is_error, '"background": true' in left.text) == (False, True)
    await bash(app, f"{WAIT}; echo {{}} > hooks.json", background=True)
    await bash(app, "sleep 0.7")
    await enter(app, "/help")
    assert "hooks.json" not in console.text
    write(project.root / "go", "")
    assert "Is a directory" in (await app.agent.pipeline.call("bash_output", {"id": "bg-1", "wait": 30})).text
    assert names_in(project) == [".git", "go", "waiting"]


def test_the_next_start_removes_what_a_killed_run_left(project, model_server):
    model_server.script(call("bash", command=WAIT))
    with Terminal(project, *model_server.flags, "--permission-mode", "auto", "go") as terminal:
        terminal.wait_until((project.root / "waiting").exists)
        terminal.process.kill(9)
        terminal.process.wait()
    assert git(project.root, "status", "--short") == "?? waiting\n"
    subprocess.run([PROGRAM, "/context"], cwd=project.root, check=True, capture_output=True)
    assert names_in(project) == [".git", "waiting"]


async def test_entering_the_mode_names_the_hooks_that_are_not_confined(project, start, console):
    active_hook(project, "free", handler("stop", "true"))
    active_hook(project, "confined", handler("stop", "true"), sandbox={})
    await enter(await start(), "/permissions auto")
    assert "able to run files that the model writes: free." in console.text


async def test_without_a_working_sandbox_the_mode_is_refused(
    project, start, tmp_path, monkeypatch, model_server
):
    running = await start(permission_mode="auto")
    break_bubblewrap(tmp_path, monkeypatch)
    run = superagent(project, *model_server.flags, "--permission-mode", "auto", "go")
    assert (run.returncode, "needs a sandbox" in run.stderr, model_server.requests) == (2, True, [])
    app = await start()
    await enter(app, "/permissions auto")
    assert app.agent.permission_mode == "default"
    assert (await bash(running, "touch ran")).is_error
    assert not (project.root / "ran").exists()
