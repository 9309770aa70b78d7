"""Files that other tools accept, and that must load here with no false complaint."""

from dataclasses import replace

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import write
from tests.support.formats import activated, group
from tests.support.program import superagent
from tests.support.session import enter


async def is_blocked(app):
    return (await app.agent.pipeline.call("echo", {"text": "x"})).is_error


@pytest.mark.parametrize(
    ("matches", "blocks"),
    [({}, True), ({"permission_mode": ["plan"]}, False), ({"permission_mode_not": "plan"}, True)],
)
async def test_agents_yaml_in_the_newer_system_folder(project, home, start, console, matches, blocks):
    entry = {
        "script": "no.sh",
        "events": ["PreToolUse"],
        "agents": ["claude"],
        "timeout": "5s",
        "matches": matches,
    }
    write(home / ".agents/.system/agents.yaml", {"hooks": {"guard": entry}})
    write(home / ".agents/.system/hooks/no.sh", "exit 2")
    assert await is_blocked(await start(activate=["~/.agents/agents.yaml"])) == blocks
    assert console.text == ""


async def test_a_hooks_json_in_the_start_folder_is_offered_and_then_holds_everywhere(project, start, console):
    write(project.root / "web/hooks.json", {"PreToolUse": [{"run": "sh no.sh"}]})
    write(project.root / "web/no.sh", "echo Not here.; exit 1")
    app = await start(project=replace(project, start=project.root / "web"))
    assert "web/hooks.json" in console.text
    assert not await is_blocked(app)
    await enter(app, "/ih activate web/hooks.json")
    assert "Not here." in superagent(project, "ih", "call", "echo", '{"text": "x"}').stderr


def test_ih_check_finds_nothing_false_in_a_plugin(project):
    commands = [
        'node -e "require(process.argv[1])" node scripts/x.js',
        "sh ${CLAUDE_PLUGIN_ROOT:-.}/scripts/y.sh",
    ]
    files = {"scripts/x.js": "", "scripts/y.sh": "", "tests/fixture.json": [1, 2]}
    files["hooks/hooks.json"] = {"hooks": {"Stop": [each for command in commands for each in group(command)]}}
    for name, content in files.items():
        write(project.hooks_folder / "kit" / name, content)
    assert superagent(project, "ih", "check").returncode == 0
    (project.hooks_folder / "kit/scripts/y.sh").unlink()
    assert "y.sh does not exist" in superagent(project, "ih", "check").stdout


async def test_a_plugin_of_in_process_modules_is_refused_when_hooks_are_strict(project, start):
    write(project.hooks_folder / "kit/hooks/hooks.json", {"modules": ["./gate.ts"]})
    assert not await is_blocked(await start(activate=["kit"]))
    with pytest.raises(ConfigError, match="may hold a gate"):
        await start(activate=["kit"], strict_hooks=True)


async def test_a_disabled_cecli_entry_is_listed_as_off_and_can_be_loaded(project, start, console):
    entries = [{"name": "stop-all", "command": "exit 1", "enabled": False}, {"enabled": False, "file": 3}]
    activated(project, ".cecli.conf.yml", {"hooks": {"pre_tool": entries}})
    app = await start()
    assert console.text == ""
    assert "stop-all  pre_tool  off" in (await enter(app, "/hooks")).text
    assert not await is_blocked(app)
    await enter(app, "/hooks load stop-all")
    assert await is_blocked(app)
