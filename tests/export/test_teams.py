"""Exports that git and teammates can live with."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from superagent.export import changes
from superagent.export.agents.registry import AGENT_NAMES, find_agent
from superagent.export.exporting import export_hooks, remove_exports
from superagent.hooks.loading.lock_file import read_lock
from tests.support.entries import DENY
from tests.support.files import commit_all, git, write
from tests.support.program import PROGRAM
from tests.support.session import active_hook
from tests.support.workbench import guard_files, locked, publish

TOOL = {"name": "shout", "description": "Shout.", "command": "cat"}


@pytest.fixture
def guard(project):
    active_hook(project, "guard", DENY, files={"skills/tips [1]/SKILL.md": "Tips."}, tools=[TOOL])
    commit_all(project.root)


def status(project):
    return git(project.root, "status", "--porcelain", "--untracked-files=all")


def test_created_files_stay_out_of_git_status_until_they_are_removed(project, guard, app):
    exclude = write(project.root / ".git/info/exclude", "mine")

    for agent in AGENT_NAMES:
        export_hooks(app.hooks, [agent])
    assert status(project) == ""

    remove_exports(app.hooks, AGENT_NAMES)
    assert exclude.read_text() == "mine"


def test_a_tracked_file_gets_no_path_and_blocks_without_superagent(project, guard, app, home, tmp_path):
    tracked = [write(project.root / name, "{}") for name in (".codex/hooks.json", ".mcp.json")]
    commit_all(project.root)

    report = export_hooks(app.hooks, ["codex", "claude"])

    assert "Git tracks .mcp.json" in report
    for path in tracked:
        for place in (project.root, home, Path(PROGRAM).parent):
            assert str(place) not in path.read_text()

    def run(path):
        command = find_agent("codex").gate_command(tracked[0])
        payload = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "x", "tool_input": {}})
        options = {"cwd": project.root, "env": {"HOME": str(home), "PATH": path}, "input": payload}
        return subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True, **options)

    assert "not today" in run(f"{Path(PROGRAM).parent}:{os.environ['PATH']}").stdout
    assert run(str(tmp_path)).returncode == 2

    remove_exports(app.hooks, ["codex", "claude"])
    assert status(project) == ""


@pytest.mark.parametrize("killed_at", [1, 2, 3, 4])
def test_a_killed_export_is_fully_undone(project, guard, app, monkeypatch, killed_at):
    settings = write(project.root / ".claude/settings.local.json", '{"mine":   1}')
    before = status(project)
    write_change = changes._write
    writes = []

    def write_and_die(*args):
        write_change(*args)
        writes.append(args)
        if len(writes) == killed_at:
            os._exit(9)

    child = os.fork()
    if child == 0:
        monkeypatch.setattr(changes, "_write", write_and_die)
        try:
            export_hooks(app.hooks, ["claude"])
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9

    export_hooks(app.hooks, ["claude"])
    remove_exports(app.hooks, ["claude"])

    assert settings.read_text() == '{"mine":   1}'
    assert os.listdir(settings.parent) == [settings.name]
    assert status(project) == before


async def test_sync_exports_to_the_locked_agents_that_are_installed(ih, project, home, tmp_path):
    publish(tmp_path / "sentry", guard_files())
    await ih(f"add {tmp_path / 'sentry'} --agents pi,codex --yes")
    await ih(f"add {tmp_path / 'sentry'} --agents opencode --yes")
    assert locked(project)["sentry"]["agents"] == ["codex", "opencode", "pi"]
    await ih("export --remove --agents codex,opencode,pi")
    (home / ".codex").mkdir()

    assert "Codex runs sentry" in (await ih("sync")).text

    assert (project.root / ".codex/hooks.json").exists()
    assert (project.root / ".pi").exists() == bool(project.env.which("pi"))
    assert "Up to date" in (await ih("sync")).text


def test_a_lock_file_of_version_3_opens(project):
    fixture = Path(__file__).parents[1] / "fixtures/v3/hooks.lock"
    write(project.hooks_folder / "hooks.lock", fixture.read_text())

    assert read_lock(project)["guard"].agents == ("claude", "codex")
