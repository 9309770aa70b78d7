"""The same guard in each format that Superagent reads, through check, log, replay, test and dev."""

import pytest

from tests.support.files import write

SCRIPT = "if grep -q forbidden; then echo No way. >&2; exit 2; fi\n"
CLASS = """from cecli.hooks import BaseHook
class Guard(BaseHook):
    async def execute(self, coder, metadata):
        return "forbidden" not in metadata["arg_string"]
"""


def claude(command, matcher):
    return {
        "hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}
    }


def formats(matcher="*"):
    """By the hook's name: its files, the guard first."""
    return {
        "hooks.json": {
            "g.sh": SCRIPT,
            "hooks.json": {"PreToolUse": [{"matcher": matcher, "run": "sh g.sh"}]},
        },
        ".claude/settings.json": {"g.sh": SCRIPT, ".claude/settings.json": claude("sh g.sh", matcher)},
        "plugin": {
            "internal-hooks/plugin/g.sh": SCRIPT,
            "internal-hooks/plugin/hooks/hooks.json": claude('sh "${CLAUDE_PLUGIN_ROOT}/g.sh"', matcher),
        },
        ".cecli.conf.yml": {
            "g.py": CLASS,
            ".cecli.conf.yml": {"hooks": {"pre_tool": [{"name": "Guard", "file": "g.py"}]}},
        },
        "~/.agents/agents.yaml": {
            "~/.agents/hooks/g.sh": SCRIPT,
            "~/.agents/agents.yaml": {
                "hooks": {
                    "g": {"script": "g.sh", "events": ["PreToolUse"]}
                    | ({} if matcher == "*" else {"matches": {"tool_name": matcher.split("|")}})
                }
            },
        },
    }


def lay_out(project, home, files):
    places = [home / name[2:] if name[0] == "~" else project.root / name for name in files]
    for place, content in zip(places, files.values(), strict=True):
        write(place, content)
    return places[0]


@pytest.mark.parametrize("name", formats())
async def test_a_block_becomes_a_case_that_fails_once_the_guard_is_gone(project, home, ih, name):
    guard = lay_out(project, home, formats()[name])
    for command in ("check", "dev", "activate"):
        assert (await ih(f"{command} {name}")).code == 0
    assert (await ih('call echo {"text": "forbidden"}')).code == 1
    assert "pre_tool echo  deny" in (await ih(f"log {name}")).text
    assert "the decision deny" in (await ih(f"replay {name} --save")).text
    assert (await ih("test")).text.endswith("1 case passed.")
    write(guard, guard.read_text().replace("forbidden", "nothing"))
    ran = await ih("test")
    assert ran.code == 1 and "Expected the decision deny, got none." in ran.text


@pytest.mark.parametrize("name", formats())
async def test_check_finds_a_syntax_error_and_a_missing_script(project, home, ih, name):
    guard = write(lay_out(project, home, formats()[name]), "if (\n")
    assert f"{guard.name} has a syntax error" in (await ih(f"check {name}")).text
    guard.unlink()
    ran = await ih(f"check {name}")
    assert ran.code == 1 and guard.name in ran.text


@pytest.mark.parametrize(
    ("name", "matcher", "meant"),
    [
        (".claude/settings.json", "Bash|Wrte", "Write"),
        (".claude/settings.json", "Edit|MultiEdit|NotebookEdit|TodoWrite|WebFetch|Task|BashOutput", ""),
        (".claude/settings.json", "mcp__.*__write", ""),
        ("~/.agents/agents.yaml", "bash|Edt", "Edit"),
        ("hooks.json", "bash|file_edt", "file_edit"),
    ],
)
async def test_a_typo_in_a_matcher_is_told_from_a_tool_of_another_agent(
    project, home, ih, name, matcher, meant
):
    lay_out(project, home, formats(matcher)[name])
    ran = await ih(f"check {name}")
    assert ran.code == bool(meant) and (not meant or f"Did you mean {meant}?" in ran.text)


async def test_check_finds_a_package_that_a_python_class_lacks(project, home, ih):
    write(lay_out(project, home, formats()[".cecli.conf.yml"]), f"import not_a_package\n{CLASS}")
    assert "g.py imports not_a_package, which" in (await ih("check")).text


async def test_the_log_says_that_a_failed_gate_let_the_call_through(project, home, ih):
    write(lay_out(project, home, formats()["plugin"]), "not_a_program\n")
    await ih("activate plugin")
    assert (await ih('call echo {"text": "a"}')).code == 0
    assert "failed, and did not block (exit 127)" in (await ih("log")).text
