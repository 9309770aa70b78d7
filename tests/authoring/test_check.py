import pytest

from tests.support.files import write, write_hook
from tests.support.session import active_hook, enter, handler
from tests.support.toolchains import needs_node
from tests.support.workbench import GUARD, PAPERWORK, guard, is_guarded


def broken(label, says, *marks, **how):
    return pytest.param(how, says, id=label, marks=marks)


BREAKS = [
    broken("event typo", ['unknown event "pre_tol"', "Did you mean pre_tool?"], event="pre_tol"),
    broken("matcher typo", ['"ecko"', "Did you mean echo?"], matches={"tool_name": ["bash", "ecko"]}),
    broken("another agent's tool", ['"Write"', "file_write?"], matches={"tool_name": "Write"}),
    broken("pattern as a name", ["a list of whole names"], matches={"tool_name": "bash|echo"}),
    broken("predicate typo", ["tool_nme", "Did you mean tool_name?"], matches={"tool_nme": "echo"}),
    broken("command typo", ["Did you mean help?"], event="pre_command", matches={"command_name": "/halp"}),
    broken("path typo", ["gaurd.sh does not exist", "Did you mean guard.sh?"], command="sh gaurd.sh"),
    broken("no ./", ["Write ./guard.sh"], command="guard.sh"),
    broken("missing program", ['"pyhton3" is not installed', "Install it"], command="pyhton3 guard.sh"),
    broken("no run bit", ["chmod +x internal-hooks/sentry/b.sh"], command="./b.sh", files={"b.sh": GUARD}),
    broken("CRLF", ["CRLF", "Save it with LF"], files={"guard.sh": GUARD.replace("\n", "\r\n")}),
    broken("BOM", ["byte order mark", "Save it as UTF-8"], files={"guard.sh": "\ufeff" + GUARD}),
    broken("shebang", ['"bsah"', "fix that line"], files={"guard.sh": "#!/usr/bin/env bsah\n"}),
    broken("sh syntax", ["syntax error: line", "Fix"], files={"guard.sh": GUARD.replace("esac", "")}),
    broken("Python syntax", ["syntax error: line 2"], command="python3 a.py", files={"a.py": "\ndef (\n"}),
    broken("Node syntax", ["syntax error: line 1"], needs_node, command="node a.js", files={"a.js": "f(;"}),
    broken(
        "Python import",
        ["imports not_a_package", "requirements.txt"],
        command="python3 a.py",
        files={"a.py": "import json, not_a_package.part\n"},
    ),
    broken(
        "Python dependency",
        ["not installed (not-a-package)", "pip install"],
        command="python3 a.py",
        files={"a.py": "", "requirements.txt": "not-a-package>=1  # Why.\nother; os_name == 'nt'\n"},
    ),
    broken(
        "Node import",
        ["imports @not/here", "npm install @not/here"],
        needs_node,
        command="node a.mjs",
        files={"a.mjs": 'import fs from "fs/promises";\nimport {\n  a,\n} from "@not/here/part";\n'},
    ),
    broken(
        "Node dependency",
        ["not installed (not-here)", "cd internal-hooks/sentry && npm install"],
        files={"package.json": {"dependencies": {"not-here": "1"}}},
    ),
    broken("JSON syntax", ["hook.json:2:", "fix that line"], files={"hook.json": '{\n"a" 1}'}),
    broken("key typo", ["Did you mean event_hooks?"], files={"hook.json": {"event_hook": []}}),
    broken("no offer", ["offers nothing"], files={"hook.json": {}}),
    broken(
        "collision",
        ["collides with a built-in", "Rename it"],
        files={"hook.json": {"slash_commands": [{"name": "help", "command": "true"}]}},
    ),
    broken(
        "schema",
        ["parameters", "strng"],
        files={
            "hook.json": {
                "name": "a",
                "description": "A.",
                "parameters": {"properties": {"b": {"type": "strng"}}},
            }
        },
    ),
    broken("test case", ["tests/a.json", "nothing is expected"], files={"tests/a.json": {"tool": "a"}}),
]


async def test_a_working_hook_passes(project, ih):
    guard(project)
    assert await is_guarded(ih)
    assert await ih("check") == (0, "✓ sentry\nNo problem found.")


@pytest.mark.parametrize(("how", "says"), BREAKS)
async def test_each_ordinary_break_is_named_with_its_fix(project, ih, console, how, says):
    guard(project, **how)
    ran = await ih("check sentry")
    report = ran.text[ran.text.index("✗ sentry") :]
    assert ran.code == 1
    assert [part for part in says if part not in report] == []


async def test_an_inactive_hook_is_sound_but_noted_and_none_of_its_code_runs(project, ih, tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    files = {
        "main.py": f"import helper\n{touch}",
        "helper.py": touch,
        "json.py": touch,
        "sitecustomize.py": touch,
    }
    files |= {".venv/bin/python3": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}
    manifest = {
        "event_hooks": [handler("stop", "python3 main.py"), handler("stop", ".venv/bin/python3 main.py")]
    }
    folder = write_hook(project, "cloned", manifest, PAPERWORK | files)
    (folder / ".venv/bin/python3").chmod(0o755)
    ran = await ih("check cloned")
    assert ran.code == 0 and "superagent ih activate cloned" in ran.text
    assert not (tmp_path / "ran").exists()


async def test_shell_lines_and_the_tools_of_inactive_hooks_are_no_findings(project, ih):
    write_hook(project, "other", {"name": "deploy.app", "description": "Deploy.", "command": "true"})
    lines = ["exit 2", "A=1 cat >/dev/null", "[ -f x ] || true", '"$SUPERAGENT_HOOK_DIR/a b.sh"', "{ cat; }"]
    handlers = [handler("pre_tool", line, matches={"tool_name": ["deploy_app", "skill"]}) for line in lines]
    folder = active_hook(project, "sentry", *handlers, files=PAPERWORK | {"a b.sh": GUARD})
    (folder / "a b.sh").chmod(0o755)
    assert await ih("check sentry") == (0, "✓ sentry\nNo problem found.")


async def test_a_script_in_the_project_an_unset_variable_and_missing_paperwork_are_named(project, ih):
    write(project.root / "scripts/gate.sh", GUARD)
    (guard(project, "sh scripts/gate.sh", env={"KEY": "${NOT_SET}"}) / "README.md").unlink()
    text = (await ih("check")).text
    assert '"cwd": "project"' in text and "${NOT_SET}, which is not set" in text and "no README.md" in text


async def test_nothing_to_check_is_no_pass(project, ih):
    assert (await ih("check")).code == 1
    guard(project)
    assert "Did you mean sentry?" in (await ih("check sentri")).text


@pytest.mark.parametrize(
    ("name", "source", "said"),
    [
        ("Gate", "class Gate(BaseHook):\n    async def exec(self): ...", "lacks `execute`"),
        ("gate", "class G(BaseHook):\n    name = 'gate'\n    def run(self): ...", "lacks `execute`"),
        ("Gate", "class Base(BaseHook): ...\nclass Gate(Base): ...", "lacks `execute`"),
        ("Gate", "class Gate:\n    def execute(self): ...", "does not extend BaseHook"),
        ("Gate", "class Base(BaseHook):\n    def execute(self): ...\nclass Gate(Base): ...", ""),
        ("Gate", "from json import JSONEncoder\nclass Gate(JSONEncoder, BaseHook): ...", ""),
    ],
)
async def test_a_python_class_that_could_never_be_called_is_a_problem(project, ih, name, source, said):
    write(project.root / "gate.py", f"from cecli.hooks import BaseHook\n{source}\n")
    write(project.root / ".cecli.conf.yml", {"hooks": {"pre_tool": [{"name": name, "file": "gate.py"}]}})
    ran = await ih("check")
    assert (ran.code, said in ran.text) == (bool(said), True)
    assert ("1 problem" if said else "No problem") in ran.text


async def test_a_call_from_the_shell_names_the_hooks_that_had_no_say(project, start, console):
    app = await start()
    write(project.root / "hooks.json", {"PreToolUse": [{"run": "exit 1"}]})
    await enter(app, '/ih call echo {"text": "hello"}')
    assert "superagent ih activate hooks.json" in console.text
