import json

import jsonschema
import pytest

from superagent.authoring.shipped import SCHEMA
from superagent.core.errors import ConfigError
from superagent.hooks.event_table import Event
from superagent.hooks.formats import native
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.matching import PREDICATES
from superagent.settings import Settings
from tests.support.files import REPOSITORY, write, write_hook
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler


def load(project, manifest=None, files=None):
    if manifest is not None:
        write_hook(project, "h", manifest, files)
    catalog = Catalog(project, Settings.of(project))
    catalog.rescan()
    return catalog.load("h")


@pytest.mark.parametrize("spelling", ["PreToolUse", "pre-tool", "Pre_Tool", "preTool"])
def test_loose_spellings_are_understood(project, spelling):
    command = {"name": "/todos", "aliases": "td", "command": "true"}
    hook = load(project, {"hooks": [handler(spelling, "true", timeout="30")], "slashCommands": [command]})
    assert (hook.handlers[0].event, hook.handlers[0].action.timeout) == (Event.PRE_TOOL, 30)
    assert (hook.commands[0].name, hook.commands[0].aliases, hook.warnings) == ("todos", ("td",), ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_as_an_editor_saves_it(project, encoding):
    text = '{\r\n\t// why\r\n\t"name": "é", "description": "D", "parameters": {},\r\n}\r\n'
    (tool,) = load(project, text.encode(encoding)).tools
    assert (tool.name, str(tool.action)) == ("é", "node index.js")


def test_an_entry_overrides_the_hooks_own_settings(project):
    entry = handler("stop", "true", timeout=2, env={"B": "3"})
    hook = load(
        project, {"timeout": 9, "env": {"A": "1", "B": "2"}, "event_hooks": [entry, handler("stop", "true")]}
    )
    assert [(each.action.timeout, each.action.env["B"]) for each in hook.handlers] == [(2, "3"), (9, "2")]
    assert not hook.tools


def test_an_unknown_key_warns_with_its_line_and_the_nearest(project):
    hook = load(
        project, '{\n\t// why\n\t"event_hooks": [\n\t\t{"event": "stop", "command": "x",\n\t\t"timout": 1}]}'
    )
    assert (
        "hook.json:5: event_hooks[0].timout: unknown key, ignored. Did you mean timeout?" in hook.warnings[0]
    )


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({"event_hooks": [handler("pre_tol", "x")]}, r"hook.json:4: .*Did you mean pre_tool\?"),
        ({"event_hooks": [{"event": "stop"}]}, r"event_hooks\[0\].command: missing"),
        ({"event_hooks": ["stop"]}, "not an object"),
        ({"event_hooks": [handler("stop", "x", timeout=0)]}, "above zero"),
        ({"event_hooks": [handler("stop", "x", timeout="soon")]}, '"soon" is not a number'),
        ({"event_hooks": [handler("stop", "x", on_error="ignore")]}, "block, warn"),
        ({"event_hooks": [handler("pre_tool", "x", rewrites=True, **{"async": True})]}, "reply is ignored"),
        ({"command": "x"}, "name: missing"),
        ({"name": "t", "parameters": {"$ref": "https://example.invalid/s.json"}}, r"\$ref"),
        ({"slash_commands": [{"name": "two words", "command": "x"}]}, "one word"),
        ('{\n"a": 1\n"b": 2}', "hook.json:3:1"),
        ("[]", "must be an object"),
    ],
)
def test_a_wrong_manifest_names_the_place_and_the_fix(project, manifest, cause):
    with pytest.raises(ConfigError, match=cause):
        load(project, manifest)


def test_links_are_followed_and_broken_ones_reported(project, tmp_path):
    write(tmp_path / "elsewhere/hook.json", {"description": "Linked"})
    write(tmp_path / "skill/SKILL.md", "# Title\n\nFirst\nparagraph.\n\nSecond.")
    (tmp_path / "elsewhere/skills").mkdir()
    for name, target in (("good", tmp_path / "skill"), ("dangling", "nowhere"), ("cycle", "cycle")):
        (tmp_path / "elsewhere/skills" / name).symlink_to(target)
    project.hooks_folder.mkdir()
    (project.hooks_folder / "h").symlink_to(tmp_path / "elsewhere")
    hook = load(project)
    assert [(skill.name, skill.description) for skill in hook.skills] == [("good", "First paragraph.")]
    assert ["leads nowhere" in warning for warning in hook.warnings] == [True, True]
    (tmp_path / "elsewhere").rename(tmp_path / "moved")
    with pytest.raises(ConfigError, match="leads nowhere"):
        load(project)


async def test_colliding_names_stay_reachable(project, start, console, model_server):
    for name in ("a", "b"):
        tools = [
            {"name": each, "description": "T", "command": f"echo {name}"} for each in ("bash", "my.tool")
        ]
        commands = [{"name": each, "aliases": ["al"], "command": f"echo {name}"} for each in ("help", "same")]
        active_hook(project, name, tools=tools, slash_commands=commands)
    model_server.script([call("a__bash"), call("my_tool"), call("b__my_tool")])
    app = await start(model_server)
    await enter(app, "go")
    assert model_server.tool_results == ["a", "a", "b"]
    assert [(await enter(app, line)).text for line in ("/same", "/b:same", "/a:same", "/b:help")] == list(
        "abab"
    )
    assert "/context" in (await enter(app, "/help")).text
    assert 'Hook "b": /same collides with hook "a"' in console.text


def test_the_published_schema_knows_the_keys_that_the_loader_knows():
    schema = json.loads(SCHEMA.read_text())
    parts = schema["definitions"]
    assert set(schema["properties"]) == set(native.MANIFEST_KEYS)
    assert set(parts["tool"]["properties"]) == set(native.TOOL_KEYS)
    assert set(parts["slashCommand"]["properties"]) == set(native.COMMAND_KEYS)
    assert set(parts["handler"]["properties"]) == set(native.HANDLER_KEYS)
    assert set(parts["matches"]["properties"]) == set(PREDICATES)
    assert parts["handler"]["properties"]["event"]["enum"] == list(Event)


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("[it]*/*/hook.json")), ids=lambda path: path.parent.name
)
def test_shipped_manifests_fit_the_schema(path):
    jsonschema.validate(json.loads(path.read_text()), json.loads(SCHEMA.read_text()))
