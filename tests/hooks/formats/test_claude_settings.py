"""Which handlers and rules Claude Code's settings files give."""

import re

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import write
from tests.support.formats import LOG, activated, claude_hooks, group
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, recorded

FILES = ("~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json")
WALL = {"hooks": {"PreToolUse": group("exit 2")}}


@pytest.mark.parametrize("name", FILES)
async def test_each_file_is_activated_by_its_name(project, touch, name):
    activated(project, name, WALL)
    assert not await touch()


@pytest.mark.parametrize(
    ("matcher", "holds"),
    [
        *((each, True) for each in (None, "", "*", "Bash", "Edit|Bash", "Edit, Bash", "^B", "Ba.", "bash")),
        *((each, False) for each in ("Ba", "Edit|Write", "mcp__.*", "^(?!Bash)")),
    ],
)
async def test_matchers(project, touch, matcher, holds):
    claude_hooks(project, PreToolUse=group("exit 2", matcher))
    assert await touch() != holds


@pytest.mark.parametrize(
    ("rule", "step", "holds"),
    [
        ("Bash(echo push *)", call("bash", command="ls"), False),
        ("Bash(echo push *)", call("bash", command="true && A=1 echo push it"), True),
        ("Bash(echo push:*)", call("bash", command="echo push"), True),
        ("Bash(echo push *)", call("bash", command='A=push; echo "it\'s" $A "it\'s"'), True),
        ("Bash(echo push *)", call("bash", command="echo '$A'"), False),
        ("Bash(date *)", call("bash", command="echo $A"), False),
        ("Bash", call("echo", text="a"), False),
        ("Write(.env*)", call("file_write", file_path=".env.local", content=""), True),
        ("Write(.env*)", call("file_write", file_path="plain", content=""), False),
    ],
)
async def test_if_is_a_permission_rule(project, turn, rule, step, holds):
    claude_hooks(project, PreToolUse=group(LOG, **{"if": rule}))
    await turn(step)
    assert len(recorded(project.root / "log")) == holds


@pytest.mark.parametrize(
    ("matchers", "runs"),
    [(["Bash", "", "Bash|Edit"], 1), (["Edit", "Bash", "Bash"], 1), (["Edit", "Read", "Write"], 0)],
)
@pytest.mark.parametrize("apart", [False, True])
async def test_a_handler_that_stands_twice_runs_once(project, touch, matchers, runs, apart):
    groups = [group(LOG, matcher)[0] for matcher in matchers]
    for name, own in zip(FILES, [[each] for each in groups] if apart else [groups], strict=False):
        activated(project, name, {"hooks": {"PreToolUse": own}})
    await touch()
    assert len(recorded(project.root / "log")) == runs


async def test_a_copy_takes_over_when_the_first_is_deactivated(project, start):
    for name in FILES[:2]:
        activated(project, name, WALL)
    app = await start(in_repl=True)
    await enter(app, f"/ih deactivate {FILES[0]}")
    assert (await app.agent.pipeline.call("system_date", {})).is_error


@pytest.mark.parametrize("active", [False, True])
async def test_disable_all_hooks_counts_only_in_an_active_file(project, touch, console, active):
    activated(project, FILES[0], WALL)
    write(project.root / FILES[1], {"disableAllHooks": True})
    assert await touch(activate=FILES[1:2] * active) == active
    assert ("sets disableAllHooks" in console.text) == active


async def test_disable_all_hooks_leaves_other_formats_alone(project, touch):
    activated(project, FILES[1], {"disableAllHooks": True})
    active_hook(project, "wall", handler("pre_tool", "exit 2"))
    assert not await touch()


async def test_deny_rules_hold_even_in_bypass(project, turn, model_server):
    rules = ["Bash(touch b:*)", "Read(./secret/**)", f"Edit(/{project.root}/locked)", "WebFetch", "mcp__*"]
    activated(project, FILES[1], {"permissions": {"deny": rules}})
    write(project.root / "secret/key", "hidden")
    await turn(
        call("bash", command="touch a"),
        call("bash", command="touch b"),
        call("file_write", file_path="locked", content=""),
        call("read_file", file_path="secret/key"),
    )
    assert [(project.root / name).exists() for name in ("a", "b", "locked")] == [True, False, False]
    assert "hidden" not in model_server.tool_results[3]


async def test_view_names_what_is_ignored(project, start, console):
    activated(project, FILES[1], WALL | {"model": "opus", "permissions": {"allow": ["Bash"]}})
    await enter(await start(in_repl=True), f"/ih view {FILES[1]}")
    assert "Ignored here: model, permissions.allow." in console.text


@pytest.mark.parametrize(
    ("event", "groups", "key"),
    [
        ("UserPromptExpansion", group(LOG), "UserPromptExpansion"),
        ("PreToolUse", group(type="agent", prompt="Check."), "type"),
        ("PreToolUse", group(LOG, blocking=False), "blocking"),
        ("PreToolUse", group(LOG, shell="powershell"), "shell"),
        ("PreToolUse", group(LOG, timeout=-1), "timeout"),
        ("PreToolUse", group(LOG, "Bash("), "matcher"),
        ("PreToolUse", group(LOG, **{"if": "Bash(git"}), "if"),
        ("PreToolUse", group("echo", args=["${user_config.key}"]), "command"),
        ("PreToolUse", group(type="http", url="nowhere"), "url"),
        ("PreToolUse", [{"command": LOG}], "hooks"),
        ("UserPromptSubmit", group(LOG, **{"if": "Bash"}), "if"),
    ],
)
async def test_what_cannot_be_honoured_is_skipped_unless_it_fails_closed(
    project, touch, start, console, event, groups, key
):
    claude_hooks(project, **{event: groups}, Stop=group("touch loaded"))
    place = rf"settings\.json:\d+: hooks\S*\.{key}: "
    assert await touch()
    assert re.search(f"Skipped .*{place}", console.text)
    assert [(project.root / name).exists() for name in ("log", "loaded")] == [False, True]
    with pytest.raises(ConfigError, match=place):
        await start(strict_hooks=True)


async def test_a_gate_that_asks_to_fail_closed_is_never_skipped(project, start):
    claude_hooks(project, PreToolUse=group(type="agent", prompt="Check.", onFailure="block"))
    with pytest.raises(ConfigError, match='runs no "agent" handlers'):
        await start()


@pytest.mark.parametrize(
    ("event", "seconds"), [("PreToolUse", 600), ("UserPromptSubmit", 30), ("SessionEnd", 60)]
)
async def test_the_default_timeout_depends_on_the_event(project, start, event, seconds):
    claude_hooks(project, **{event: group("true")})
    assert [each.action.timeout for each in (await start()).agent.hooks.selector.handlers] == [seconds]


async def test_exported_entries_are_skipped(project, start, touch):
    active_hook(project, "watch", handler("pre_tool", LOG, cwd="project"))
    assert (await enter(await start(), "/ih export --agents claude")).exit_code == 0
    [exported] = project.root.glob(".claude/settings*.json")
    assert "ih fire" in exported.read_text()
    app = await start()
    assert list(app.agent.hooks.sources) == ["watch"]
    activated(project, str(exported.relative_to(project.root)), exported.read_text())
    assert await touch()
    assert len(recorded(project.root / "log")) == 1


@pytest.mark.parametrize(
    ("document", "key"),
    [
        (WALL["hooks"], "PreToolUse"),
        (WALL["hooks"] | {"permissions": {"deny": ["WebFetch"]}}, "PreToolUse"),
        ({"hook": WALL["hooks"]}, "hook"),
        ({"permissions": WALL}, "permissions"),
        ({"deny": ["Bash"]}, "deny"),
        ({"permission": {"deny": ["Bash"]}}, "permission"),
        ({"permissions": {"denny": ["Bash"]}}, "permissions.denny"),
    ],
)
async def test_a_misplaced_guard_is_reported(project, touch, start, console, document, key):
    write(project.root / FILES[1], document)
    assert await touch(activate=["all"])
    assert re.search(rf"Skipped .*json:\d+: {key}: ", console.text)
    with pytest.raises(ConfigError, match=key):
        await start(activate=["all"], strict_hooks=True)


async def test_so_is_one_in_a_plugin(project, start, console):
    write(project.hooks_folder / "kit/hooks/hooks.json", WALL["hooks"] | {"description": "Guards."})
    await start(activate=["kit"])
    assert 'PreToolUse: this belongs under "hooks"' in console.text


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("on_group", [True, False])
async def test_enabled_has_no_effect_as_in_claude_code(project, touch, console, enabled, on_group):
    [one] = group("exit 2", asyncRewake=False)
    (one if on_group else one["hooks"][0])["enabled"] = enabled
    claude_hooks(project, PreToolUse=[one])
    assert not await touch()
    assert ("enabled: Claude Code ignores it" in console.text) != enabled


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ("Bsah(echo *)", "Did you mean Bash?"),
        ("Wirte", "Did you mean Write?"),
        ("READ(.env)", "Did you mean Read?"),
        ("Bash(echo *)|Bash(rm *)", "its own entry"),
        ("Edit(a), Write(a)", "its own entry"),
        *((each, "") for each in ("bash", "LSP", "TodoWrite", "WebFetch", "mcp__a__read", "Bash(f() *)")),
    ],
)
@pytest.mark.parametrize("is_condition", [True, False])
async def test_a_misspelt_rule_warns(project, start, console, rule, told, is_condition):
    condition = {"hooks": {"PreToolUse": group("exit 2", **{"if": rule})}}
    activated(project, FILES[1], condition if is_condition else {"permissions": {"deny": [rule]}})
    await start()
    assert told in console.text if told else not console.text
