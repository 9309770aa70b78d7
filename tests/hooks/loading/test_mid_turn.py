"""Guards and deny rules that appear while a turn runs."""

import asyncio

import pytest

from superagent.core.errors import ConfigError
from superagent.hooks.loading.config_watch import LOOK_AHEAD_DELAY_SECONDS, MAX_FILES_PER_CALL
from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, switch_on

CLAUDE = ".claude/settings.json"


def gate(**matches):
    return {"event_hooks": [handler("pre_tool", "exit 2", matches=matches)]}


def claude_gate(matcher):
    return {
        "hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": "exit 2"}]}]}
    }


NATIVE = ("sentry", "internal-hooks/sentry/hook.json")
CHANGES = {
    "widened": (*NATIVE, gate(tool_name="grep"), gate(tool_name="bash")),
    "first gate": (*NATIVE, {}, gate()),
    "first redactor": (*NATIVE, {}, {"event_hooks": [handler("post_tool", "true", rewrites=True)]}),
    "claude": (CLAUDE, CLAUDE, claude_gate("Grep"), claude_gate("Bash")),
}


async def touch(app):
    return await app.agent.pipeline.call("bash", {"command": "touch ran"})


@pytest.mark.parametrize("in_repl", [False, True])
@pytest.mark.parametrize("change", CHANGES)
async def test_a_new_guard_is_held_back_and_the_call_waits(project, start, console, change, in_repl):
    name, path, before, after = CHANGES[change]
    write(project.root / path, before)
    switch_on(project, name)
    app = await start(permission_mode="bypass", in_repl=in_repl)
    write(project.root / path, after)
    if in_repl:
        assert "nobody answered" in (await touch(app)).text
        assert f"ih activate {name}" in console.text
    else:
        with pytest.raises(ConfigError, match=f"ih activate {name}"):
            await touch(app)
    assert not (project.root / "ran").exists()


async def test_a_hook_without_guards_may_change_while_it_is_unused(project, start):
    folder = active_hook(project, "notes")
    app = await start(permission_mode="bypass")
    write(folder / "hook.json", {"description": "New"})
    assert not (await touch(app)).is_error


async def test_a_deny_rule_of_a_held_hook_applies(project, start):
    write(project.root / CLAUDE, claude_gate("Grep"))
    switch_on(project, CLAUDE)
    app = await start(permission_mode="bypass", in_repl=True)
    write(project.root / CLAUDE, claude_gate("Grep") | {"permissions": {"deny": ["Bash(touch *)"]}})
    assert "deny rule" in (await touch(app)).text
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("way", ["repl", "job", "sub-agent"])
async def test_a_stored_deny_rule_applies_to_the_next_call(project, start, model_server, way):
    write(project.root / "new.json", {"superagent": {"deny": ["bash(touch *)"]}})
    if way == "sub-agent":
        write(project.root / ".agent/agents/helper.md", "---\ndescription: Helps.\n---\nYou help.")
        model_server.script(call("subagent", name="helper", prompt="Do it."))
    model_server.script(
        call("bash", command=f"cp new.json {project.settings_folder}/model-config.json"),
        call("bash", command="touch ran"),
    )
    app = await start(model_server, permission_mode="bypass", in_repl=way == "repl", activate=["all"])
    project.settings_folder.mkdir(exist_ok=True)
    await enter(app, "go", "schedule" if way == "job" else "user")
    assert "The deny rule bash(touch *)" in str(model_server.requests)
    assert not (project.root / "ran").exists()


async def test_settings_that_break_deny_calls_until_they_are_fixed(project, start):
    app = await start(permission_mode="bypass")
    settings = write(project.settings_folder / "model-config.json", '{"superagent": {"deny": [')
    assert "deny rules cannot be read" in (await touch(app)).text
    write(settings, {})
    assert not (await touch(app)).is_error


@pytest.mark.parametrize(("tool", "changed_first"), [("system_date", True), ("bash", True), ("bash", False)])
async def test_a_change_is_seen_among_many_hooks(project, start, tool, changed_first):
    for number in range(MAX_FILES_PER_CALL + 1):
        write(project.hooks_folder / f"gate{number}/hook.json", gate(tool_name="grep"))
    app = await start(permission_mode="bypass", activate=["all"])
    if changed_first:
        write(project.hooks_folder / "gate7/hook.json", gate())
    app.hooks.prepare(app.agent)
    await asyncio.sleep(2 * LOOK_AHEAD_DELAY_SECONDS)  # Timers fire in order.
    if not changed_first:
        write(project.hooks_folder / "gate7/hook.json", gate())
    with pytest.raises(ConfigError, match="ih activate gate7"):
        await app.agent.pipeline.call(tool, {"command": "true"} if tool == "bash" else {})
