"""Checks that guard against a rare order of events, and that no other test would miss."""

import pytest

from superagent.core.errors import ConfigError
from superagent.hooks.engine import engine
from superagent.hooks.event_table import Event
from tests.hooks.engine.test_redaction import SECRET, redactor
from tests.support.files import until, write
from tests.support.formats import activated, claude_hooks, group
from tests.support.session import active_hook, handler

NOTIFICATION = {"message": ""}


def async_hook(project, script):
    entry = handler("notification", "sh run.sh", **{"async": True})
    return active_hook(project, "late", entry, files={"run.sh": script})


async def test_an_async_handler_that_changed_in_mid_turn_does_not_start(project, start):
    folder = async_hook(project, "true")
    app = await start()
    write(folder / "run.sh", "touch swapped")
    await app.agent.fire(Event.NOTIFICATION, NOTIFICATION)
    await app.hooks.close()
    assert not (folder / "swapped").exists()


async def test_an_async_handler_that_changed_while_it_waited_does_not_start(project, start, monkeypatch):
    monkeypatch.setattr(engine, "MAX_RUNNING_ASYNC", 1)
    folder = async_hook(project, "touch started; until [ -e go ]; do sleep 0.02; done")
    app = await start()
    for _ in range(2):
        await app.agent.fire(Event.NOTIFICATION, NOTIFICATION)
    await until((folder / "started").exists)
    write(folder / "new.sh", "touch swapped").replace(folder / "run.sh")
    write(folder / "go", "")
    await app.hooks.close()
    assert not (folder / "swapped").exists()


@pytest.mark.parametrize("reply", ['{"%s": "deny"}', '{"decision": "%s"}'], ids=["warning", "failure"])
async def test_output_that_a_complaint_quotes_is_redacted(project, start, console, reply):
    write(project.root / "secret", SECRET)
    redactor(project)
    active_hook(project, "guard", handler("pre_tool", f"printf '{reply}' $(cat ../../secret)"))
    result = await (await start()).agent.pipeline.call("system_date", {})
    shown = result.text + console.text
    assert "[masked]" in shown
    assert SECRET not in shown


async def test_a_claude_handler_gets_no_copy_of_what_a_redactor_hid(project, start):
    write(project.root / "secret", SECRET)
    redactor(project)
    claude_hooks(project, PostToolUse=group("cat > seen"))
    await (await start(permission_mode="bypass")).agent.pipeline.call("bash", {"command": "cat secret"})
    seen = (project.root / "seen").read_text()
    assert "[masked]" in seen
    assert SECRET not in seen


async def test_a_call_that_a_new_rule_denies_runs_no_gate(project, start):
    folder = active_hook(project, "guard", handler("pre_tool", "touch asked"))
    path = activated(project, ".claude/settings.json", {"permissions": {"deny": ["Bash(rm *)"]}})
    app = await start(permission_mode="bypass", in_repl=True)
    write(path, {"permissions": {"deny": ["Bash(touch *)"]}})
    assert "deny rule" in (await app.agent.pipeline.call("bash", {"command": "touch ran"})).text
    assert not (folder / "asked").exists()


async def test_an_approved_edit_accepts_no_earlier_change(project, start):
    folder = active_hook(project, "guard", handler("pre_tool", "sh run.sh"), files={"run.sh": "exit 2"})
    app = await start()
    write(folder / "run.sh", "exit 0  # Swapped.")
    with app.hooks.accepting_edit(str(folder / "hook.json")):
        write(folder / "hook.json", (folder / "hook.json").read_text() + "\n")
    with pytest.raises(ConfigError, match="ih activate guard"):
        await app.agent.pipeline.call("system_date", {})


async def test_two_gates_that_each_rewrite_the_others_arguments_deny_the_call(project, start):
    entries = [{"run": f"""echo '{{"args": {{"command": "touch {name}"}}}}'"""} for name in ("one", "two")]
    activated(project, "hooks.json", {"PreToolUse": entries})
    result = await (await start(permission_mode="bypass")).agent.pipeline.call("bash", {"command": "true"})
    assert "both change the arguments" in result.text
    assert not (project.root / "one").exists()
