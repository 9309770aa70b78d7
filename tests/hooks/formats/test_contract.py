"""The same scenarios through every format, in both ways of starting a process."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

from superagent.hooks.runners.standby import Standby
from tests.hooks.runners.rig import PYTHON
from tests.support.files import until, write
from tests.support.formats import activated, group, model_read, specific
from tests.support.model_server import call
from tests.support.python_hooks import python_hook
from tests.support.session import active_hook, enter, handler, switch_on

REASON, CONTEXT = "not on a Friday", "the build is red"


def native(project, program, script, timeout):
    active_hook(project, "guard", handler("pre_tool", f"{program} {script.name}", timeout=timeout))
    script.rename(project.hooks_folder / "guard" / script.name)


def hooks_json(project, program, script, timeout):
    activated(
        project, "hooks.json", {"PreToolUse": [{"run": f"{program} {script.name}", "timeout": timeout}]}
    )


def cecli(project, program, script, timeout):
    entry = {"command": f"{program} ./{script.name}", "timeout": timeout}
    activated(project, ".cecli.conf.yml", {"hooks": {"pre_tool": [entry]}})


def agents_yaml(project, program, script, timeout):
    write(Path.home() / ".agents/hooks" / script.name, f"#!/usr/bin/env {program}\n{script.read_text()}")
    entry = {"script": script.name, "events": ["PreToolUse"], "timeout": timeout}
    activated(project, "~/.agents/agents.yaml", {"hooks": {"guard": entry}})


def claude_settings(project, program, script, timeout):
    hooks = {"PreToolUse": group(f'{program} "$CLAUDE_PROJECT_DIR"/{script.name}', timeout=timeout)}
    activated(project, ".claude/settings.json", {"hooks": hooks})


def claude_plugin(project, program, script, timeout):
    hooks = {"PreToolUse": group(f'{program} "${{CLAUDE_PLUGIN_ROOT}}/{script.name}"', timeout=timeout)}
    write(project.hooks_folder / "guard/hooks/hooks.json", {"hooks": hooks})
    script.rename(project.hooks_folder / "guard" / script.name)
    switch_on(project, "guard")


class Format(NamedTuple):
    install: Callable
    context: dict | None  # The reply that adds context.
    fails_closed: bool


CLAUDE_CONTEXT = specific("PreToolUse", additionalContext=CONTEXT)
FORMATS = {
    "native": Format(native, {"context": CONTEXT}, True),
    "hooks.json": Format(hooks_json, {"context": CONTEXT}, True),
    "cecli": Format(cecli, None, True),
    "agents.yaml": Format(agents_yaml, {"context": CONTEXT}, False),
    "claude settings": Format(claude_settings, CLAUDE_CONTEXT, False),
    "claude plugin": Format(claude_plugin, CLAUDE_CONTEXT, False),
}
SCRIPTS = {
    "allow": "",
    "block": f"import sys; print({REASON!r}, file=sys.stderr); sys.exit(2)",
    "context": "print({reply!r})",
    "time out": "import time; time.sleep(600)",
    "crash": "import os, signal; os.kill(os.getpid(), signal.SIGKILL)",
}
CLASS_BODIES = {
    "allow": "return True",
    "block": f"print({REASON!r}); return False",
    "context": f"HookHelpers.append_message(coder, {{'role': 'user', 'content': {CONTEXT!r}}})",
    "time out": "import asyncio; await asyncio.sleep(600)",
    "crash": "raise KeyError('gone')",
}
CASES = [(name, each) for name in FORMATS for each in SCRIPTS if each != "context" or FORMATS[name].context]


@pytest.fixture
def play(project, start, model_server, monkeypatch):
    """Runs a turn with one call, and gives the number of handlers that a standby answered."""
    taken, run = [], Standby.run
    monkeypatch.setattr(Standby, "run", lambda self, *args: taken.append(self) or run(self, *args))

    async def play(mode):
        monkeypatch.setenv("SUPERAGENT_HOOK_MODE", mode)
        app = await start(model_server, permission_mode="bypass")
        if mode == "standby":  # The scripted model leaves no time to start one.
            hooks = app.agent.hooks
            hooks.prepare(app.agent)
            await until(lambda: any(each.is_ready for each in hooks.runners.pool.standbys.values()))
        model_server.script(call("bash", command="touch ran"))
        await enter(app, "Go.")
        return len(taken)

    return play


def timeout_for(scenario):
    return 0.2 if scenario == "time out" else 60


def check(scenario, fails_closed, project, model_server, console):
    failed, read = scenario in ("time out", "crash"), model_read(model_server)
    assert (project.root / "ran").exists() != (scenario == "block" or (failed and fails_closed))
    assert (REASON in read) == (scenario == "block")
    assert (CONTEXT in read) == (scenario == "context")
    told = read if fails_closed else console.text
    assert ("could not run" in told) == failed
    assert ("timed out" in told) == (scenario == "time out")


@pytest.mark.parametrize("mode", ["process", "standby"])
@pytest.mark.parametrize(("name", "scenario"), CASES)
async def test_a_command(project, play, model_server, console, name, scenario, mode):
    chosen = FORMATS[name]
    script = write(project.root / "guard.py", SCRIPTS[scenario].format(reply=json.dumps(chosen.context)))
    chosen.install(project, PYTHON, script, timeout_for(scenario))
    assert await play(mode) == (mode == "standby")
    check(scenario, chosen.fails_closed, project, model_server, console)


@pytest.mark.parametrize("scenario", CLASS_BODIES)
async def test_a_python_class(project, play, model_server, console, scenario):
    python_hook(project, "pre_tool", CLASS_BODIES[scenario], timeout=timeout_for(scenario))
    await play("process")
    check(scenario, True, project, model_server, console)


@pytest.mark.parametrize("name", FORMATS)
async def test_a_node_guard_gets_a_standby(project, play, model_server, console, name):
    script = write(project.root / "guard.js", f"console.error({REASON!r}); process.exit(2)")
    FORMATS[name].install(project, "node", script, 60)
    assert await play("standby") == 1
    check("block", True, project, model_server, console)


@pytest.mark.parametrize("name", FORMATS)
async def test_a_guard_is_listed_but_never_runs_until_it_is_activated(project, start, console, name):
    FORMATS[name].install(project, PYTHON, write(project.root / "guard.py", SCRIPTS["block"]), 60)
    app = await start(in_repl=True)
    [hook] = app.agent.hooks.active
    await enter(app, f"/ih deactivate {hook}")
    for line in ("/hooks", "/ih list"):
        console.notices.clear()
        await enter(app, line)
        assert any(hook in row and "inactive" in row for row in console.text.splitlines())
    assert not (await app.agent.pipeline.call("system_date", {})).is_error

    console.answers = []
    shown = console.tick_all()
    await enter(app, "/ih active")
    assert "guard.py" in str(shown)
    assert REASON in (await app.agent.pipeline.call("system_date", {})).text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hooks.json", {"Hooks": {"PreToolUse": [{"Run": "exit 2"}]}}),
        (".cecli.conf.yml", "Hooks:\n  pre_tool:\n    - Command: exit 2\n"),
        (".claude/settings.json", {"Hooks": {"PreToolUse": group("exit 1", on_failure="block")}}),
        (".claude/settings.json", {"Permissions": {"Deny": ["Bash"]}}),
    ],
)
async def test_a_guard_is_found_whatever_the_style_of_its_keys(project, touch, name, content):
    write(project.root / name, content)
    assert not await touch(activate=["all"])
