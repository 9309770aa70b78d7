"""Plugins, and the commands and skills of Claude Code."""

import pytest

from superagent.core.errors import ConfigError
from tests.support.files import write
from tests.support.formats import group, model_read
from tests.support.session import enter, switch_on

MANIFEST = ".claude-plugin/plugin.json"
WALL = {"hooks": {"PreToolUse": group("exit 2")}}


def plugin(project, files):
    for name, content in files.items():
        write(project.hooks_folder / "kit" / name, content)
    switch_on(project, "kit")


@pytest.mark.parametrize(
    "files",
    [
        {"hooks/hooks.json": WALL},
        {"hooks/hooks.json": WALL["hooks"]},
        {MANIFEST: WALL},
        {MANIFEST: {"hooks": "./more.json"}, "more.json": WALL},
    ],
)
async def test_where_a_plugins_hooks_may_stand(project, touch, files):
    plugin(project, files)
    assert not await touch()


async def test_a_plugin_knows_its_folders(project, touch):
    line = 'echo "$CLAUDE_PLUGIN_ROOT" > "${CLAUDE_PLUGIN_DATA}/root"'
    plugin(project, {"hooks/hooks.json": {"hooks": {"PreToolUse": group(line)}}})
    await touch()
    assert (project.settings_folder / "plugin-data/kit/root").read_text() == f"{project.hooks_folder}/kit\n"


async def test_a_plugin_offers_skills_and_commands_and_names_the_rest(project, turn, console, model_server):
    files = {"skills/tidy/SKILL.md": "Tidy up.", "commands/help.md": "Explain $ARGUMENTS.", ".lsp.json": {}}
    plugin(project, {MANIFEST: {"name": "kit"}} | files)
    app = await turn(prompt="/kit:help it all", in_repl=True)
    assert model_read(model_server) == "Explain it all."
    assert "tidy" in model_server.requests[0]["messages"][0]["content"]
    await enter(app, "/ih view kit")
    assert "Ignored here: .lsp.json." in console.text


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({MANIFEST: {"hooks": "./gone.json"}}, "gone.json"),
        ({MANIFEST: {"hooks": 3}}, r"plugin\.json:2: hooks: "),
        ({"hooks/hooks.json": '{\n"hooks": {]}'}, r"hooks\.json:2"),
    ],
)
async def test_a_broken_plugin_stops_the_run(project, start, files, cause):
    plugin(project, files)
    with pytest.raises(ConfigError, match=cause):
        await start()


async def test_the_users_installed_plugins_are_offered(home, start, touch):
    folder = write(home / "cache/kit/hooks/hooks.json", WALL).parents[1]
    places = {name: [{"installPath": str(folder)}] for name in ("kit@shop", "off@shop")}
    places["other@shop"] = [{"installPath": str(folder), "projectPath": "/elsewhere"}]
    write(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": places})
    write(home / ".claude/settings.json", {"enabledPlugins": {"off@shop": False}})
    hooks = (await start()).agent.hooks
    assert (list(hooks.sources), hooks.active) == (["~/.claude/plugins/kit"], {})
    assert not await touch(activate=["~/.claude/plugins/kit"])


@pytest.mark.parametrize(
    ("body", "typed", "prompt"),
    [
        ("Fix $ARGUMENTS.", "it's  $HOME", "Fix it's  $HOME."),
        ("$1 then $ARGUMENTS[0], not $2", "a 'b c'", "b c then a, not $2"),
        ("Review.", "this", "Review.\n\nARGUMENTS: this"),
        ("It costs $100.", "this", "It costs $100.\n\nARGUMENTS: this"),
        ("Is !`echo $((1 + 1))`.", "", "Is 2."),
        ("```!\nprintf '[%s]' $ARGUMENTS\n```", "a 'b c' $(touch x)", "[a][b c][$(touch][x)]"),
        ("!`echo \"<$ARGUMENTS>\" '<$ARGUMENTS>'`", "; touch x", "<; touch x> <; touch x>"),
        ("!`echo $0 b | awk '{print $1}'`", "a", "a"),
    ],
)
async def test_a_command_takes_what_was_typed_as_data(project, turn, model_server, body, typed, prompt):
    write(project.root / ".claude/commands/git/fix.md", f"---\ndescription: Fixes.\n---\n{body}")
    await turn(prompt=f"/git:fix {typed}", activate=[".claude/commands"])
    assert model_read(model_server) == prompt
    assert not (project.root / "x").exists()


async def test_a_failing_shell_line_sends_nothing(project, turn, model_server, console):
    write(project.root / ".claude/commands/fix.md", "!`echo broken >&2; exit 1`")
    await turn(prompt="/fix", activate=[".claude/commands"])
    assert not model_server.requests
    assert "broken" in console.text


@pytest.mark.parametrize("in_plugin", [False, True])
async def test_a_skill_with_a_shell_line_is_a_command_too(project, home, turn, model_server, in_plugin):
    files = {
        "skills/card/SKILL.md": 'Card: !`sh "${CLAUDE_SKILL_DIR}/draw.sh"`',
        "skills/card/draw.sh": "echo ace",
        "skills/plain/SKILL.md": "Plain.",
    }
    if in_plugin:
        plugin(project, {MANIFEST: {}} | files)
    else:
        for name, text in files.items():
            write(home / ".claude" / name, text)
        switch_on(project, "~/.claude/skills")
    [hook] = (await turn(prompt="/card")).agent.hooks.active.values()
    assert model_read(model_server) == "Card: ace"
    assert ([each.name for each in hook.commands], len(hook.skills)) == (["card"], 2)
    assert "draw.sh" in [path.name for path in hook.scripts]
