import json

import pytest

from superagent.commands.ih import IH
from tests.support.files import write_hook
from tests.support.session import switch_on
from tests.support.workbench import GUARD, guard

TOOL = {"name": "mirror", "description": "Mirror.", "command": "cat", "parameters": {"required": ["a"]}}


async def test_list_gives_each_hooks_state_offers_and_problems(project, ih):
    guard(project)
    write_hook(
        project, "idle", TOOL | {"slash_commands": [{"name": "m", "aliases": "mi", "command": "true"}]}
    )
    write_hook(project, "bad", "{")
    switch_on(project, "lost")
    ran = await ih("list")
    assert ran.code == 0
    assert "idle  inactive  tools: mirror; commands: /m, /mi" in ran.text
    assert "sentry  active  events: pre_tool" in ran.text and '"idle" has no README.md' in ran.text
    listed = {each["name"]: each for each in json.loads((await ih("list --json")).text)}
    assert [each["state"] for each in listed.values()] == [
        "inactive, broken",
        "inactive",
        "active, gone",
        "active",
    ]
    assert "hook.json:1" in listed["bad"]["problems"][0] and listed["sentry"]["problems"] == []


async def test_view_shows_the_manifest_and_script_even_of_a_broken_hook(project, ih):
    guard(project)
    write_hook(project, "bad", '{"oops')
    write_hook(project, "tool", TOOL)
    assert (await ih("view tool")).text.startswith("tool: Mirror.\n")
    text = (await ih("view sentry")).text
    assert '"tool_name": "echo"' in text and GUARD.strip() in text
    text = (await ih("view bad")).text
    assert "cannot be loaded" in text and '{"oops' in text


@pytest.mark.parametrize(
    ("line", "code", "shown"),
    [
        ('mirror {"a": "it\'s $x"}', 0, '{"a":"it\'s $x"}'),
        ("mirror", 1, "Invalid arguments"),
        ("mirror '[1]'", 2, "must be an object"),
        ("mirror {oops}", 2, "invalid JSON"),
        ("miror", 1, "Did you mean mirror?"),
        ('echo {"text": "forbidden"}', 1, 'Hook "sentry" denied this'),
    ],
)
async def test_call_goes_through_validation_and_gates(project, ih, line, code, shown):
    guard(project)
    write_hook(project, "h", TOOL)
    switch_on(project, "h")
    ran = await ih(f"call {line}")
    assert ran.code == code and shown in ran.text


@pytest.mark.parametrize("command", ["check", "test", "log", "dev", "replay", "update", "remove"])
async def test_the_prompt_completes_hook_names(project, app, command):
    guard(project)
    app.refresh()
    assert [choice.value for choice in IH.complete(app.command_context(), [command])] == ["sentry"]


async def test_a_pin_holds_back_each_change_until_the_hook_is_deactivated(project, ih):
    script = guard(project) / "guard.sh"
    await ih("activate --pin sentry")
    script.write_text(f"{GUARD}# One.\n")
    assert "active, pinned, changed" in (await ih("list")).text
    assert "Activated and pinned" in (await ih("activate sentry")).text
    await ih("deactivate sentry")
    assert "pinned" not in (await ih("activate sentry")).text
