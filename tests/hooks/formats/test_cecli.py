import json
import os
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.hooks.formats.cecli.placeholders import UnsafePlace, bind, variable
from tests.support.files import write
from tests.support.model_server import call
from tests.support.program import superagent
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
    *(
        (f"printf %s \"$({code})\"'{{message}}'", "", "")
        for code in ("echo case a in b >/dev/null", "x=(case a in b)")
    ),
    *(
        (f"printf %s \"$({code})\"'{{message}}'".replace("SAY", "printf %s '{message}.'"), "", ".{message}")
        for code in (
            "case a in a) SAY;; esac",
            "case a in (b) ;; (a) SAY; esac",
            "case a\nin\n# it's\nb|case) echo esac;;\na) SAY\nesac",
            "if true; then case $(echo a) in a) case b in b) SAY;; esac;; esac; fi",
            " (case a in a) true;; esac); SAY",
            "f() { case a in a) SAY;; esac; }; f",
            "function f { case a in a) SAY;; esac; }; f",
            "case a in esac; SAY",
        )
    ),
    ("printf %s \"`case a in a) printf %s '{message}.';; esac`\"'.'", "", ".."),
    ("[ {message} -gt 5 ] 2>&-; [[ {message} == 5 && 1 -gt 0 ]]; printf %s {message}", "", ""),
    ("[[ $(printf %s {message} | wc -c) -ge 0 ]] && printf %s {message}", "", ""),
    ('declare -i n=1; declare x={message}; printf %s "$x"', "", ""),
    ('a=(x {message}); a[2]={message}; printf %s "${a[1]}${a[3]:-.}"', "", "."),
    ('printf %s "${a[0]:-{message}}"', "", ""),
    ('printf -v x %s {message}; read -r y <<< {message}; printf %s "$x"', "", ""),
    ("printf %s let a[{message}]=1", "leta[", "]=1"),
]
# Where bash takes a value for arithmetic or for a name, and so runs what it holds.
EVALUATING = [
    "[[ {message} -gt 5 ]]",
    'if [[ a == b ||\n( 5 -eq "{message}" ) ]]; then :; fi',
    "x=$([[ 1+'{message}' -le 5 ]])",
    "[[ -v {message} ]]",
    "test -v {message}",
    "let n={message}",
    "true && 2>&1 A=1 builtin let \\\n'n = {message}'",
    "case a in a) let {message};; esac",
    "echo `let {message}`",
    "declare -i n={message}",
    "f() { n+={message}; }; typeset -gi n; f",
    "declare -i n; read n <<< {message}",
    "declare -ai n=(1 {message})",
    "declare -n r={message}; echo $r",
    "declare {message}=1",
    "OPTIND={message}",
    "a[{message}]=1",
    "a[1 + {message}]=1",
    "a=(x [{message}]=1)",
    "echo ${a[{message}]}",
    'a=(1); echo "${#a[a[0]+{message}]}"',
    "x=abc; echo ${x:{message}}",
    'a=(abc); echo "${a[0]:0:{message}}"',
    "cat <<END\n${PATH: -{message}}\nEND",
    "echo $[ a[1] + {message} ]",
    "for ((n = {message}; 0; )); do :; done",
    "printf -v {message} x",
    "read -r {message} <<< x",
    "a=(1); unset {message}",
    "echo >&{message}",
]
HOSTILE = [
    "a[$(touch ran)]",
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
    assert run.stdout.decode() == before + text + after.replace("{message}", text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", EVALUATING)
def test_a_place_where_bash_would_run_the_value_is_refused(tmp_path, line):
    with pytest.raises(UnsafePlace, match=r"would evaluate \{message\}"):
        bind(line, ["message"])
    bind(line.replace("{message}", "{message_length}"), ["message_length"])
    unguarded = line.replace("'{message}'", "{message}").replace("'n = {message}'", "{message}")
    command = ["bash", "-c", unguarded.replace('"{message}"', "{message}").replace("{message}", '"$V"')]
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"V": "a[$(touch ran)]"}, capture_output=True, check=False
    )
    assert (tmp_path / "ran").exists() or ">&" in line  # Only some versions expand that twice.


def test_the_length_may_stand_in_arithmetic():
    line = "x=abcd; [[ {message_length} -eq 2 ]] && echo ${x:{message_length}} $(({message_length} + 1))"
    command = ["bash", "-c", bind(line, ["message_length"])[0]]
    assert subprocess.check_output(command, env=os.environ | {variable("message_length"): "2"}) == b"cd 3\n"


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


@pytest.mark.parametrize(
    "fault", [{"matches": "bash"}, {"priority": "high"}, {"active": False}, {"subagents": True}]
)
async def test_an_entry_that_cannot_be_honoured_is_skipped(project, start, console, fault):
    configure(project, start=[{"command": "touch faulty"} | fault, {"command": "touch sound"}])
    await start()
    assert [(project.root / name).exists() for name in ("faulty", "sound")] == [False, True]
    assert f"hooks.start[0].{next(iter(fault))}: " in console.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hooks:\npre_tool:\n- command: exit 1", "yml:2: pre_tool: .* Indent it"),
        ("hooks:\npre_tool: {command: exit 1}", "yml:2: pre_tool: .* Indent it"),
        ("Pre-Tool: {command: exit 1}", "yml:1: Pre-Tool: .* Indent it"),
        ("hook:\n  pre_tool:\n  - command: exit 1", "yml:1: hook: .* Rename it"),
        ("hoks:\n  start:\n  - command: exit 1", "yml:1: hoks: .* Rename it"),
        ("hooks:\n  hooks:\n    pre_tool:\n    - command: exit 1", "a guard would be missing"),
    ],
)
async def test_misplaced_hooks_are_an_error(project, start, text, cause):
    write(project.root / ".cecli.conf.yml", text)
    with pytest.raises(ConfigError, match=cause):
        await start(activate=["all"])


@pytest.mark.parametrize(
    "text", ["{hook: {pre_tool: [{command: x}]}}", "{hooks: {}, pre_tool: [{command: x}]}"]
)
async def test_so_are_those_of_the_flag(start, text):
    with pytest.raises(ConfigError, match="--hooks"):
        await start(hooks=text)


def test_a_second_hooks_flag_is_refused(project):
    run = superagent(project, "--hooks", "{pre_tool: [{command: exit 1}]}", "--hooks", "{}", "ih", "list")
    assert run.returncode == 2 and "in one mapping" in run.stderr
    run = superagent(project, "--hooks", "{pre_tool: [{command: exit 1}]}", "ih", "call", "system_date", "{}")
    assert "denied" in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("written", "meant"),
    [("{args_string}", "arg_string"), ("{ toolName }", "tool_name"), ("'{print}' {name} ${OUTPUTS}", None)],
)
async def test_a_misspelt_placeholder_warns(project, start, console, written, meant):
    configure(project, pre_tool=[{"command": f"echo {written}", "subagents": False}])
    await start()
    assert f"Did you mean {{{meant}}}?" in console.text if meant else not console.text


async def test_a_command_is_shown_as_written(project, start, console):
    configure(project, pre_tool=[{"command": "check '{tool_name}'"}])
    await enter(await start(in_repl=True), "/hooks")
    assert "check '{tool_name}'" in console.text
