"""One export for every project and worktree."""

import os
import time

import pytest

from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import find_project
from superagent.export import turns
from superagent.export.agents.registry import AGENT_NAMES
from superagent.export.exporting import unexport_hooks
from tests.support.entries import DENY, add_worktree, send
from tests.support.files import commit_all, git, write, write_hook
from tests.support.session import active_hook, handler, recorded

GLOBAL = {"SUPERAGENT_ENTRY": "global"}
EVERY_AGENT = ",".join(AGENT_NAMES)


def files(home):
    paths = [path for path in home.rglob("*") if ".superagent-r" not in path.parts]
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in paths
    }


async def test_it_writes_only_the_users_config_and_remove_restores_every_byte(ih, project, home):
    write(home / ".claude/settings.json", '{"model":   "mine"}')
    write(home / ".claude.json", '{"numStartups": 3}')
    write(home / ".codex/config.toml", "# Mine.\n")
    write_hook(project.global_project, "tips", {}, {"skills/tips/SKILL.md": "Tips."})
    await ih("activate ~/tips")
    before = files(home)

    ran = await ih(f"export --global --agents {EVERY_AGENT}")

    assert ran.text.count("runs the active hooks of every project") == len(AGENT_NAMES)
    assert os.listdir(project.root) == [".git"]
    assert (home / ".pi/agent/skills/tips/SKILL.md").read_text() == "Tips."
    assert "--cwd" not in (home / ".claude/settings.json").read_text()
    assert (await ih(f"export --global --agents {EVERY_AGENT}")).text.count("up to date") == len(AGENT_NAMES)

    await ih(f"export --global --remove --agents {EVERY_AGENT}")
    assert files(home) == before


async def test_an_agents_own_variable_moves_its_config(ih, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))

    await ih("export --global --agents codex")

    assert " ih fire " in (tmp_path / "codex/hooks.json").read_text()


async def test_one_hook_cannot_be_taken_out_of_it(ih, app, project):
    active_hook(project, "guard", DENY)
    await ih("export --global --agents codex")

    with pytest.raises(SuperagentError, match="ih deactivate guard"):
        unexport_hooks(app.hooks, ["guard"])


async def test_the_project_is_where_the_session_began(project, tmp_path):
    active_hook(project, "guard", DENY)
    other = tmp_path / "other"
    other.mkdir()
    git(other, "init", "-q")

    def started_in(folder):
        return GLOBAL | {"CLAUDE_PROJECT_DIR": str(folder)}

    assert "not today" in await send(find_project(other), "claude", started_in(project.root))
    assert await send(project, "claude", started_in(other)) == "{}"


@pytest.mark.parametrize("state", ["committed", "absent", "replaced"])
async def test_a_hook_runs_on_the_worktree_that_the_agent_is_in(project, tmp_path, state):
    log = tmp_path / "log"
    stop = handler("stop", "sh where.sh", cwd="project")
    active_hook(project, "tests", stop, DENY, files={"where.sh": f"pwd >> {log}"})
    if state != "absent":
        commit_all(project.root)
    worktree = add_worktree(project, tmp_path / "worktree")
    if state == "replaced":
        write(
            worktree / "internal-hooks/tests/hook.json",
            {"event_hooks": [handler("stop", f"echo new >> {log}")]},
        )

    for entry_project, variables in ((project, {}), (find_project(worktree), GLOBAL)):
        await send(entry_project, "codex", variables, hook_event_name="Stop", cwd=str(worktree))
        assert "not today" in await send(entry_project, "codex", variables, cwd=str(worktree))

    assert log.read_text() == f"{worktree}\n" * 2


async def test_a_borrowed_hook_that_changes_during_a_turn_is_held_back(project, tmp_path):
    folder = active_hook(project, "guard", DENY)
    worktree = find_project(add_worktree(project, tmp_path / "worktree"))
    await send(project, "codex")

    write(folder / "hook.json", {})

    with pytest.raises(ConfigError, match="changed while the agent was working"):
        await send(worktree, "codex", GLOBAL)


async def test_leaving_a_worktree_drops_none_of_its_guards(project, tmp_path):
    worktree = find_project(add_worktree(project, tmp_path / "worktree"))
    active_hook(worktree, "guard", DENY)

    assert "not today" in await send(worktree, "codex", GLOBAL, cwd=str(project.root))
    assert await send(project, "codex", GLOBAL) == "{}"


async def test_two_entries_run_the_hooks_once_and_either_one_alone_runs_them(
    ih, project, tmp_path, monkeypatch
):
    log = tmp_path / "log"
    active_hook(project, "count", handler("pre_tool", f"cat >> {log}"))
    await ih("export --agents codex")
    await ih("export --agents codex --global")

    for variables in ({}, GLOBAL, GLOBAL, {}):
        await send(project, "codex", variables)
    assert len(recorded(log)) == 2

    await send(project, "codex", GLOBAL, session_id="only the user's entry is trusted")
    assert len(recorded(log)) == 3

    # The first session is resumed, and its project's entry is not run any more.
    later = time.time() + turns.RECENT_SECONDS
    monkeypatch.setattr(turns.time, "time", lambda: later)
    await send(project, "codex", GLOBAL)
    assert len(recorded(log)) == 4


async def test_a_new_worktree_runs_a_guard_with_the_main_checkouts_packages_and_values(ih, project, tmp_path):
    gate = handler("pre_tool", 'judge "$LEVEL"')
    folder = active_hook(project, "guard", gate, config={"LEVEL": {"description": "How strict."}})
    commit_all(project.root)
    write(folder / "node_modules/.bin/judge", '#!/bin/sh\necho "level $1" >&2; exit 2').chmod(0o755)
    await ih("config guard LEVEL high")
    worktree = find_project(add_worktree(project, tmp_path / "worktree"))

    assert "level high" in await send(worktree, "codex", GLOBAL)
    assert "level high" in await send(project, "codex", GLOBAL, cwd=str(worktree.root))


async def test_a_gate_without_its_package_names_the_fix(project):
    active_hook(project, "guard", handler("pre_tool", "python3 main.py"), files={"main.py": "import absent"})

    assert "superagent ih sync" in await send(project, "codex", GLOBAL)
