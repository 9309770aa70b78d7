import json
import shutil
import sys
from dataclasses import replace

import pytest

from superagent.core.secrets import Secrets, store_path
from superagent.hooks.config.store import StoredValue, store_values, stored_values
from superagent.system.crash_log import report_crash
from tests.support.files import REPOSITORY, until, write, write_hook
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler

CONFIG = {"SITE": {"description": "Your site", "default": "example"}, "TOKEN": {"secret": True}}
# The secret comes backwards, which masking does not find.
SHOW = "import os\ntext = os.environ['SITE'] + ' ' + os.environ['TOKEN'][::-1]\n"
PROCESS = SHOW + "print(text)\n"
WORKER = SHOW + (
    "import json, sys\nfor line in sys.stdin:\n"
    "    print(json.dumps({'id': json.loads(line)['id'], 'exit': 0, 'stdout': text}), flush=True)\n"
)


def jira(project, mode="process", files=None, name="jira", **more):
    script = WORKER if mode == "worker" else PROCESS
    manifest = {"name": "show", "description": "Show.", "command": [sys.executable, "show.py"], "mode": mode}
    return write_hook(
        project, name, manifest | {"config": CONFIG} | more, {"show.py": script} | (files or {})
    )


async def test_activation_asks_for_what_is_missing_until_it_can_be_stored(project, ih, console):
    jira(project)
    console.answers = ["abc", " abcd \n"]
    ran = await ih("activate jira")
    assert console.questions == ["TOKEN for jira:"] * 2
    assert "under 4 characters" in ran.text
    assert "example dcba" in (await ih("call show")).text
    assert (await ih("config jira")).text == "SITE  example  default  Your site\nTOKEN  ***  stored  "


@pytest.mark.parametrize("answers", [None, [None], [""]])
async def test_without_a_value_nothing_is_activated(project, app, ih, console, answers):
    jira(project)
    console.answers = answers
    ran = await ih("activate jira")
    assert ran.code == 2
    assert "superagent ih config jira TOKEN" in ran.text
    assert not app.hooks.activated


async def test_a_gate_that_lacks_a_value_blocks_and_names_the_command(project, ih):
    active_hook(project, "sentry", handler("pre_tool", "true"), config={"LEVEL": {}})
    assert "superagent ih config sentry LEVEL VALUE" in (await ih('call echo {"text": "a"}')).text
    await ih("config sentry LEVEL 1")
    assert await ih('call echo {"text": "a"}') == (0, "a")


async def test_a_stored_value_beats_the_environment_which_beats_the_default(project, ih, monkeypatch):
    jira(project)
    assert (await ih("config jira SITE")).text == "example"
    monkeypatch.setenv("SITE", "exported")
    assert (await ih("config jira SITE")).text == "exported"
    await ih("config jira SITE '-a $b ${HOME} é'")
    await ih("config jira TOKEN abcd")
    await ih("activate jira")
    assert (await ih("call show")).text == "-a $b ${HOME} é dcba"
    await ih("config jira SITE --unset")
    assert (await ih("config jira SITE")).text == "exported"


@pytest.mark.parametrize("mode", ["process", "standby", "worker"])
async def test_a_changed_value_applies_from_the_next_call(project, start, model_server, mode):
    jira(project, mode)
    store_values(project, "jira", {"TOKEN": StoredValue("first", secret=True)})
    app = await start(model_server, activate=["jira"])
    assert (await enter(app, "/ih call show")).text == "example tsrif"
    app.hooks.prepare(app.agent)
    if mode == "standby":
        await until(lambda: any(each.is_ready for each in app.hooks.runners.pool.standbys.values()))
    store_values(project, "jira", {"TOKEN": StoredValue("second", secret=True)})
    assert (await app.agent.pipeline.call("show", {})).text == "example dnoces"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("config jira TOKN abcd", "Did you mean TOKEN?"),
        ("config jira TOKEN=hidden", "Put a space"),
        ("config jira TOKEN hidden words", "Give one VALUE"),
        ("config jira TOKEN", "no terminal"),
        ("config jira --unset", "takes a key"),
        ("config jira SITE " + "x" * 70_000, "64 KiB"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_mistake_is_named_and_stores_nothing(project, ih, line, complaint):
    jira(project)
    ran = await ih(line)
    assert ran.code
    assert complaint in ran.text
    assert "hidden" not in ran.text
    assert not store_path(project.settings_folder).exists()


@pytest.mark.parametrize("config", ["settings.toml", ["A"], {"A": "text"}, {"PATH": {}}, {"a-b": {}}])
async def test_a_config_of_another_shape_warns_and_is_ignored(project, app, config):
    jira(project, config=config)
    app.hooks.rescan()
    hook = app.hooks.load("jira")
    assert hook.owner.keys == ()
    assert "ignored" in hook.warnings[0]


async def test_values_belong_to_one_hook_of_one_project(project, ih, tmp_path):
    case = {"tool": "show", "expect": {"output": "dcba"}}
    folder = jira(project, files={"tests/a.json": case})
    jira(project, name="other", files={"tests/a.json": case})
    await ih("config jira TOKEN abcd")
    assert (await ih("test jira")).code == 0
    assert "needs a value for TOKEN" in (await ih("test other")).text
    shutil.copytree(folder, tmp_path / "elsewhere/jira")
    assert "needs a value for TOKEN" in (await ih(f"test {tmp_path}/elsewhere/jira")).text
    assert stored_values(replace(project, root=tmp_path / "clone"), "jira") == {}
    await ih("remove jira --force")
    assert stored_values(project, "jira") == {}


async def test_file_tools_treat_the_store_like_the_key_file(project, start, model_server):
    store_values(project, "jira", {"SITE": StoredValue("private-site", secret=False)})
    folder = str(project.settings_folder)
    app = await start(model_server, allow=["read_file", f"grep({folder}/**)", f"grep({folder})"])
    write(project.settings_folder / "other.txt", "private-note")
    model_server.script(
        call("read_file", file_path=str(store_path(project.settings_folder))),
        call("grep", pattern="private-", path=folder, glob="*.{json,txt}"),
        "Done.",
    )
    await enter(app, "go")
    read, found = model_server.tool_results
    assert "is a protected path" in read
    assert "private-note" in found
    assert "private-site" not in found


async def test_the_first_format_opens_and_a_newer_or_damaged_store_is_left_alone(project, ih):
    jira(project)
    text = (
        (REPOSITORY / "tests/fixtures/hook-config/v1.json").read_text().replace("/project", str(project.root))
    )
    write(store_path(project.settings_folder), text)
    assert (
        await ih("config jira")
    ).text == "SITE  https://café.example  stored  Your site\nTOKEN  ***  stored  "
    for damaged, complaint in [
        (text.replace('"version": 1', '"version": 2'), "Upgrade Superagent"),
        ('{"projects": []}', "damaged"),
        (text[: text.index("a-token") + 7], "hook-config.json:"),
    ]:
        write(store_path(project.settings_folder), damaged)
        ran = await ih("config jira SITE new")
        assert complaint in ran.text
        assert "a-token" not in ran.text
        assert store_path(project.settings_folder).read_text() == damaged


async def test_each_hook_has_its_own_data_folder_and_tests_get_an_empty_one(project, ih):
    count = 'echo >> "$SUPERAGENT_DATA_DIR/count"; echo $(wc -l < "$SUPERAGENT_DATA_DIR/count")'
    for name in ("one", "two"):
        cases = [{"tool": name, "expect": {"result": "1"}}, {"tool": name, "expect": {"result": "2"}}]
        files = {"tests/a.json": cases, "tests/b.json": cases}
        active_hook(
            project, name, files=files, tools=[{"name": name, "description": "Count.", "command": count}]
        )
    assert [(await ih(f"call {name}")).text for name in ("one", "one", "two")] == ["1", "2", "1"]
    assert "8 cases passed" in (await ih("test")).text
    await ih("replay one")
    assert (await ih("call one")).text == "3"
    assert not list(project.root.rglob("count"))


async def test_a_python_class_gets_its_own_values_and_no_other_secret(project, start, monkeypatch):
    monkeypatch.setenv("TOKEN", "abcd")
    jira(project)
    source = (
        "import os\nfrom superagent.hooks import BaseHook, HookType\n"
        "class Look(BaseHook):\n    type = HookType.PRE_TOOL\n    async def execute(self, coder, metadata):\n"
        "        data = os.path.isdir(coder.env['SUPERAGENT_DATA_DIR'])\n"
        "        print(coder.env['LEVEL'], data, 'TOKEN' in os.environ, 'TOKEN' in coder.env)\n"
    )
    entry = {"event": "pre_tool", "file": "look.py", "name": "Look"}
    active_hook(project, "look", entry, files={"look.py": source}, config={"LEVEL": {"default": 3}})
    app = await start(activate=["jira"])
    assert (await enter(app, "/ih call show")).text == "example dcba"
    assert "3 True False False" in app.console.text


async def test_a_plugins_user_config(project, ih, console):
    options = {
        "api_token": {"type": "string", "title": "Token", "sensitive": True, "required": True},
        "label": {"type": "string", "description": "A label"},
        "depth": {"type": "number", "default": 3},
    }
    line = 'echo "$CLAUDE_PLUGIN_OPTION_API_TOKEN $CLAUDE_PLUGIN_OPTION_DEPTH $0" >&2; exit 2'
    entry = {"type": "command", "command": "sh", "args": ["-c", line, "<${user_config.label}>"]}
    manifest = {"name": "plug", "userConfig": options, "hooks": {"PreToolUse": [{"hooks": [entry]}]}}
    write(project.hooks_folder / "plug/.claude-plugin/plugin.json", manifest)
    assert "ih config plug api_token" in (await ih("activate plug")).text

    console.answers = ["abcd", "it's $(echo run)"]
    await ih("activate plug")
    assert console.questions == ["api_token for plug (Token):", "label for plug (A label), optional:"]
    assert "*** 3 <it's $(echo run)>" in (await ih('call echo {"text": "a"}')).text


def test_a_secret_is_masked_as_programs_print_it():
    secret = 'pa"ss/wörd 1\nsecond line'
    secrets = Secrets()
    secrets.add(secret)
    assert secrets.mask(json.dumps(secret)) == '"***"'
    assert secrets.mask("?t=pa%22ss%2Fw%C3%B6rd+1%0Asecond+line") == "?t=***"
    assert secrets.mask("> second line") == "> ***"


def test_the_crash_log_holds_no_secret(project, console):
    store_values(project, "jira", {"TOKEN": StoredValue("abcd", secret=True)})
    report_crash(ValueError("bad abcd"), project, console)
    assert "ValueError: bad ***" in (project.settings_folder / "crash.log").read_text()
