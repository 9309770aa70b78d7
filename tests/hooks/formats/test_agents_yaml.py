import re

import pytest
import yaml

from superagent.core.errors import ConfigError
from superagent.hooks import activation
from superagent.settings import Settings
from tests.support.files import commit_all, write
from tests.support.formats import LOG, activated
from tests.support.model_server import call
from tests.support.session import recorded, switch_on

NAME = "~/.agents/agents.yaml"


def entry(script, *events, **more):
    return {"script": script, "events": list(events or ["PreToolUse"]), **more}


@pytest.fixture
def configure(project, home):
    write(home / ".agents/hooks/log", LOG)
    write(home / ".agents/hooks/deny", "exit 2")
    return lambda **hooks: activated(project, NAME, {"hooks": hooks})


async def test_the_users_layer_lies_over_the_systems(project, home, configure, touch):
    for name in ("kept", "replaced", "removed", "own", "shadowed"):
        write(home / ".agents-system/hooks" / name, f"echo system {name} >> seen")
    write(home / ".agents/hooks/shadowed", "echo user shadowed >> seen")
    system = {name: entry(name) for name in ("kept", "replaced", "removed", "shadowed")}
    write(home / ".agents-system/agents.yaml", yaml.safe_dump({"hooks": system}))
    configure(replaced=entry("own"), removed={"enabled": False})
    await touch()
    seen = (project.root / "seen").read_text().splitlines()
    assert sorted(seen) == ["system kept", "system own", "user shadowed"]


async def test_the_system_layer_alone_is_activated_by_the_users_name(project, home, touch):
    write(home / ".agents-system/hooks/deny", "exit 2")
    write(home / ".agents-system/agents.yaml", yaml.safe_dump({"hooks": {"wall": entry("deny")}}))
    activation.change(Settings.of(project), None, add=[NAME])
    assert not await touch()


async def test_activate_all_leaves_the_home_folder_out(home, touch):
    write(home / ".agents/hooks/deny", "exit 2")
    write(home / ".agents/agents.yaml", yaml.safe_dump({"hooks": {"wall": entry("deny")}}))
    assert await touch(activate=["all"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "raise SystemExit(2)"),
        ("a.js", "process.exit(2)"),
        ("a", "[[ a == a ]] && exit 2"),
        ("a.sh", "#!/usr/bin/env python3\r\nraise SystemExit(2 if True else 0)\r\n"),
    ],
)
async def test_a_script_needs_no_shebang_or_run_bit(home, configure, touch, model_server, name, text):
    write(home / ".agents/hooks" / name, text)
    configure(wall=entry(name))
    assert not await touch()
    assert model_server.tool_results[0].endswith("denied this.")


@pytest.mark.parametrize(
    ("matches", "holds"),
    [
        ({"tool_name": "Write"}, True),
        ({"tool_name": ["Edit", "file_write"]}, True),
        ({"tool_name": "Edit"}, False),
        ({"tool_args_match": r"^/.*/notes\.txt$"}, True),
        ({"tool_args_match": "absent"}, False),
        ({"cwd_includes": "project"}, True),
        ({"cwd_includes": ["elsewhere"]}, False),
        ({"project_has": ".git"}, True),
        ({"project_has": "Cargo.toml"}, False),
        ({"git_dirty": False}, True),
        ({"git_dirty": True}, False),
        ({"tool_name": "Write", "git_dirty": True}, False),
    ],
)
async def test_the_predicates_of_a_tool_call(project, configure, turn, matches, holds):
    commit_all(project.root)
    configure(watch=entry("log", matches=matches))
    await turn(call("file_write", file_path="notes.txt", content="x"))
    assert [each["tool_name"] for each in recorded(project.root / "log")] == ["Write"] * holds


@pytest.mark.parametrize(
    ("matches", "holds"),
    [
        ({"prompt_contains": "deploy"}, True),
        ({"prompt_contains": "test"}, False),
        ({"prompt_matches": "^now (dep|rel)"}, True),
        ({"prompt_matches": "^deploy"}, False),
    ],
)
async def test_the_predicates_of_a_prompt(project, configure, turn, matches, holds):
    configure(watch=entry("log", "UserPromptSubmit", matches=matches))
    await turn(prompt="now deploy")
    assert [each["prompt"] for each in recorded(project.root / "log")] == ["now deploy"] * holds


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (entry("gone"), "hooks.a.script: there is no"),
        (entry("deny", matches={"git_dirt": False}), "hooks.a.matches.git_dirt: "),
        (entry("deny", timeout="soon"), "hooks.a.timeout: "),
        (entry("deny", "PreToolUs"), "hooks.a.events: "),
    ],
)
async def test_a_faulty_entry_is_skipped_unless_gates_fail_closed(
    project, configure, touch, start, console, faulty, cause
):
    configure(a=faulty, b=entry("log"))
    assert await touch()
    assert cause in console.text
    assert len(recorded(project.root / "log")) == 1
    with pytest.raises(ConfigError, match=rf"agents.yaml:\d+: {cause}"):
        await start(strict_hooks=True)


async def test_a_syntax_error_names_its_line(project, home, start):
    write(home / ".agents/agents.yaml", "hooks:\n  a:\n\tscript: x\n")
    switch_on(project, NAME)
    with pytest.raises(ConfigError, match=r"agents\.yaml:3"):
        await start()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"hooks": None, "wall": entry("deny")}, "wall: .* Indent it"),
        ({"hook": {"wall": entry("deny")}}, "hook: .* Rename it"),
    ],
)
async def test_a_misplaced_entry_is_reported(project, home, start, console, document, cause):
    write(home / ".agents/agents.yaml", yaml.safe_dump(document | {"agents": {"claude": "1.0"}}))
    await start(activate=[NAME])
    assert re.search(cause, console.text) and console.text.count("Skipped") == 1
    with pytest.raises(ConfigError, match=cause):
        await start(activate=[NAME], strict_hooks=True)
