"""Entries that the first release wrote, and entries whose installation is gone."""

import json
import shlex
import subprocess

import pytest

from superagent.export.agents.registry import find_agent
from superagent.export.resident.places import SHELL_CLIENT
from tests.support.files import write
from tests.support.program import PROGRAM, superagent
from tests.support.session import active_hook, handler
from tests.support.workbench import PAPERWORK

SETTINGS = ".claude/settings.local.json"
ORIGINAL = '{"model":  "mine"}\n'
FIRST_RELEASE_LINE = (
    "SUPERAGENT_HOME={home} {program} --cwd {root} ih fire --agent claude "
    "|| /bin/sh -c 'cat >/dev/null; echo Blocked: the Superagent hooks could not run. >&2; exit 2'"
)
CALL = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}


@pytest.fixture(autouse=True)
def exported(project):
    active_hook(project, "guard", handler("pre_tool", "echo 'Not now.' >&2; exit 2"), files=PAPERWORK)
    write(project.root / SETTINGS, ORIGINAL)
    export(project)


def export(project, *flags):
    done = superagent(project, "ih", "export", "--agents", "claude", *flags)
    assert done.returncode == 0, done.stderr


def gate_lines(project):
    groups = json.loads((project.root / SETTINGS).read_text())["hooks"]["PreToolUse"]
    return [entry["command"] for group in groups for entry in group["hooks"]]


def set_gate_line(project, line):
    settings = json.loads((project.root / SETTINGS).read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = line
    write(project.root / SETTINGS, settings)


def first_release_line(project, program=PROGRAM):
    paths = {"home": project.settings_folder, "program": program, "root": project.root}
    return FIRST_RELEASE_LINE.format_map({name: shlex.quote(str(path)) for name, path in paths.items()})


def run_gate(project):
    [line] = gate_lines(project)
    return subprocess.run(["sh", "-c", line], input=json.dumps(CALL), capture_output=True, text=True)


def test_an_entry_of_the_first_release_guards_and_is_removed(project):
    set_gate_line(project, first_release_line(project))

    assert json.loads(run_gate(project).stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    export(project, "--remove")

    assert (project.root / SETTINGS).read_text() == ORIGINAL


@pytest.mark.parametrize("release", ["first", "this"])
def test_check_gives_the_fix_for_an_entry_whose_python_is_gone(project, home, release):
    [current] = gate_lines(project)
    gone = home / "versions/3.11.1"
    if release == "first":
        set_gate_line(project, first_release_line(project, program=gone / "bin/superagent"))
    else:
        set_gate_line(project, current.replace(str(SHELL_CLIENT.parents[3]), str(gone)))
    assert run_gate(project).returncode == 2

    check = superagent(project, "ih", "check")
    assert check.returncode == 1
    assert f"its entries start {gone}/" in check.stdout
    assert "Run: superagent ih export --agents claude" in check.stdout

    export(project)
    assert gate_lines(project) == [current]
    assert superagent(project, "ih", "check").returncode == 0


def test_check_gives_the_fix_for_a_global_plugin_whose_python_is_gone(project, home):
    assert superagent(project, "ih", "export", "--global", "--agents", "pi").returncode == 0
    plugin = find_agent("pi").hooks_path(project.global_project)
    write(plugin, plugin.read_text().replace(str(SHELL_CLIENT.parents[3]), str(home / "gone")))

    assert "Run: superagent ih export --global --agents pi" in superagent(project, "ih", "check").stdout
