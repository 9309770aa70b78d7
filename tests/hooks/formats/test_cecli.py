import json
import os
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.errors import ConfigError
from superagent.hooks.formats.cecli.placeholders import bind, variable
from tests.support.files import write
from tests.support.model_server import call
from tests.support.session import enter, switch_on

# Where a placeholder may stand, and what stands around its value in the output.
POSITIONS = [
    ("printf %s {message}", "", ""),
    ("printf %s a{message}b", "a", "b"),
    ("printf %s '{message}'", "", ""),
    ("printf %s 'a \" $x {message} b'", 'a " $x ', " b"),
    ('printf %s "{message}"', "", ""),
    ('printf %s "it\'s \\" {message}\'"', "it's \" ", "'"),
    ('printf %s "a\\{message}"', "a\\", ""),
    ("printf %s 'a\\{message}'", "a\\", ""),
    ("printf %s $'a\\'{message}\\n'", "a'", "\n"),
    ("printf %s \\'{message}", "'", ""),
    ('printf %s "$(printf %s {message}.)"', "", "."),
    ("printf %s \"$(printf %s '{message}.')\"", "", "."),
    ('printf %s "$(printf %s "$(printf %s "{message}.")")"', "", "."),
    ("printf %s \"$( (true); printf %s '{message}.')\"", "", "."),
    ("printf %s \"`printf %s '{message}.'`\"", "", "."),
    ("printf %s ${UNSET:-{message}}.", "", "."),
    ("printf %s \"${UNSET:-'{message}'}\"", "'", "'"),
    ('x={message}; printf %s "$x"', "", ""),
    ("# it's a comment\nprintf %s {message}", "", ""),
    ("printf %s $((1 << 2)) '{message}'", "4", ""),
    ("cat <<END\nit's \"{message}\nEND\nprintf %s '.'", "it's \"", "\n."),
    ("cat <<< {message}", "", "\n"),
    ("case a in a) printf %s '{message}';; esac", "", ""),
]
HOSTILE = [
    "$(touch ran)",
    "`touch ran`",
    "; touch ran;",
    "'",
    '"',
    "\\",
    "\n",
    "*",
    " ",
    "$HOME",
    "{message}",
    "\nEND\n",
]
PASSABLE = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)


@pytest.mark.parametrize(("line", "before", "after"), POSITIONS)
@settings(max_examples=30)
@given(parts=st.lists(st.sampled_from(HOSTILE) | PASSABLE, max_size=6))
def test_any_text_arrives_unaltered_and_runs_nothing(tmp_path, line, before, after, parts):
    text = "".join(parts)
    bound, used = bind(line, ["message"])
    env = os.environ | {variable(name): text for name in used}
    run = subprocess.run(["bash", "-c", bound], cwd=tmp_path, env=env, capture_output=True, check=True)
    assert run.stdout.decode() == before + text + after
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "line", ["echo ${HOME} ${message}", "awk '{print $1}' {a,b} {unknown}", "echo \\{message}"]
)
def test_other_braces_are_left_alone(line):
    assert bind(line, ["message"]) == (line, ())


def configure(project, **hooks):
    write(project.root / ".cecli.conf.yml", yaml.safe_dump({"model": "theirs", "hooks": hooks}))
    switch_on(project, ".cecli.conf.yml")


async def test_each_event_fills_its_placeholders(project, start, model_server):
    lines = {
        "start": "{coder_type}",
        "on_message": "{message} {message_length}",
        "pre_tool": "{tool_name} '{arg_string}'",
        "post_tool": '"{output}"',
        "end_message": "{message}",
        "end": "{timestamp}",
    }
    configure(
        project, **{event: [{"command": f"echo {line} >> .cecli/log"}] for event, line in lines.items()}
    )
    model_server.script(call("echo", text="a'b"))
    app = await start(model_server)
    await enter(app, "it's $HOME")
    await app.close()
    *logged, timestamp = (project.root / ".cecli/log").read_text().splitlines()
    assert logged == ["agent", "it's $HOME 10", 'echo {"text":"a\'b"}', "a'b", "Done."]
    assert len(timestamp) == len("2026-01-01 00:00:00")


async def test_priority_orders_and_a_failure_warns_outside_pre_tool(project, start, console, model_server):
    entries = [
        {"name": "late", "command": "echo late >> log; exit 1"},
        {"name": "early", "command": "echo early >> log", "priority": 1},
        {"name": "off", "command": "echo off >> log", "enabled": False},
    ]
    configure(project, on_message=entries)
    assert (await enter(await start(model_server), "go")).status == "done"
    assert (project.root / "log").read_text().split() == ["early", "late"]
    assert "(late) could not run" in console.text


@pytest.mark.parametrize(("command", "blocked"), [("true {arg_string}", True), ("true {tool_name}", False)])
async def test_a_value_that_cannot_be_passed_means_could_not_run(project, start, command, blocked):
    configure(project, pre_tool=[{"command": command}])
    result = await (await start()).agent.pipeline.call("echo", {"text": "x" * 3_000_000})
    assert ("could not run" in result.text) == blocked


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        (
            {"pre_tool": [{"command": "echo $(({arg_string}))"}]},
            r"yml:3: hooks.pre_tool\[0\].command: arithmetic",
        ),
        ({"pre_tool": [{"command": "cat <<'E'\n{tool_name}\nE"}]}, "quoted here-document"),
        ({"pre_tool": [{"name": "x"}]}, "either"),
        ({"pre_tol": [{"command": "true"}]}, "Did you mean pre_tool"),
    ],
)
async def test_a_guard_that_cannot_be_honoured_stops_the_run(project, start, hooks, cause):
    configure(project, **hooks)
    with pytest.raises(ConfigError, match=cause):
        await start()


@pytest.mark.parametrize("form", ["json", "yaml", "path"])
async def test_the_hooks_flag_needs_no_activation(project, start, form):
    mapping = {"pre_tool": [{"name": "wall", "command": "echo no; exit 1"}]}
    write(project.root / "extra.yml", yaml.safe_dump({"hooks": mapping}))
    value = {"json": json.dumps(mapping), "yaml": yaml.safe_dump(mapping), "path": "extra.yml"}[form]
    result = await (await start(hooks=value)).agent.pipeline.call("system_date", {})
    assert result.text == 'Hook "--hooks" (wall) denied this: no'


async def test_a_hooks_flag_that_is_no_mapping_is_refused(start):
    with pytest.raises(ConfigError, match="neither a file nor a mapping"):
        await start(hooks="missing.yml")


@pytest.mark.parametrize("fault", [{"matches": "bash"}, {"priority": "high"}])
async def test_an_entry_that_cannot_be_honoured_is_skipped(project, start, console, fault):
    configure(project, start=[{"command": "touch faulty"} | fault, {"command": "touch sound"}])
    await start()
    assert [(project.root / name).exists() for name in ("faulty", "sound")] == [False, True]
    assert f"hooks.start[0].{next(iter(fault))}: " in console.text


async def test_an_event_that_lost_its_indentation_is_an_error(project, start):
    write(project.root / ".cecli.conf.yml", "hooks:\npre_tool:\n- command: exit 1\n")
    with pytest.raises(ConfigError, match=r"yml:2: pre_tool: .* Indent it"):
        await start(activate=["all"])


async def test_a_command_is_shown_as_written(project, start, console):
    configure(project, pre_tool=[{"command": "check '{tool_name}'"}])
    await enter(await start(in_repl=True), "/hooks")
    assert "check '{tool_name}'" in console.text
