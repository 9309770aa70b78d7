"""The formats go by the project's environment, not by the process's."""

from dataclasses import replace
from pathlib import Path

import pytest

from superagent.core.environment import Environment
from superagent.hooks.formats import FORMATS, flag_sources
from superagent.hooks.formats.claude.tool_names import claude_input
from tests.support.files import write
from tests.support.formats import group


@pytest.fixture
def elsewhere(project, tmp_path):
    """The project with another home folder, and another bash on its PATH."""
    write(tmp_path / "other-bin/bash", "#!/bin/sh\n").chmod(0o755)
    variables = {"HOME": str(tmp_path / "other-home"), "PATH": str(tmp_path / "other-bin")}
    return replace(project, env=Environment(variables))


def load_all(project):
    sources = [source for hook_format in FORMATS for source in hook_format.discover(project)]
    return {source.name: source.format.load(source, project) for source in sources}


def test_home_files_are_found_in_the_projects_home(project, elsewhere, tmp_path):
    home = elsewhere.env.home
    script = write(home / "check.sh", "true\n")
    write(home / ".agents/agents.yaml", "hooks: {check: {script: ~/check.sh, events: [Stop]}}")
    write(home / ".claude/settings.json", {"hooks": {"Stop": group("true")}})
    write(home / ".claude/commands/hello.md", "Say hello.")
    plugins = {"tidy@shop": [{"installPath": str(home)}]}
    write(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": plugins})

    hooks = load_all(elsewhere)

    assert sorted(hooks) == [
        "~/.agents/agents.yaml",
        "~/.claude/commands",
        "~/.claude/plugins/tidy",
        "~/.claude/settings.json",
    ]
    assert hooks["~/.agents/agents.yaml"].scripts == [script]
    assert hooks["~/.claude/settings.json"].handlers[0].action.shell == str(tmp_path / "other-bin/bash")
    assert load_all(project) == {}


def test_the_hooks_flag_uses_the_projects_home_and_bash(elsewhere, tmp_path):
    write(elsewhere.env.home / "mine.yml", "start: [{command: 'true'}]")
    [source] = flag_sources("~/mine.yml", elsewhere)
    [handler] = source.format.load(source, elsewhere).handlers
    assert handler.action.shell == str(tmp_path / "other-bin/bash")


def test_a_tilde_in_a_tool_call_is_the_projects_home():
    env = Environment({"HOME": "/home/other"})
    tool_input = claude_input("read_file", {"file_path": "~/notes"}, Path("/project"), env=env)
    assert tool_input == {"file_path": "/home/other/notes"}
