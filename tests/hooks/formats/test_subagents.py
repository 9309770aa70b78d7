import pytest

from tests.support.files import write
from tests.support.formats import activated, group
from tests.support.model_server import call

DENY = "exit 2"
GUARDS = {
    "hooks.json": lambda option: {"PreToolUse": [{"matcher": "bash", "run": DENY} | option]},
    ".claude/settings.json": lambda option: {"PreToolUse": group(DENY, "Bash", **option)},
    "~/.agents/agents.yaml": lambda option: {
        "wall": {"script": "deny", "events": ["PreToolUse"], "matcher": "Bash"} | option
    },
}


@pytest.mark.parametrize("name", GUARDS)
@pytest.mark.parametrize("follows", [True, False])
async def test_a_guard_follows_into_a_subagent_unless_it_opts_out(project, home, turn, name, follows):
    write(home / ".agents/hooks/deny", DENY)
    write(project.settings_folder / "agents/worker.md", "Work.")
    activated(project, name, {"hooks": GUARDS[name]({} if follows else {"subagents": False})})
    await turn(
        call("bash", command="touch main"),
        call("subagent", name="worker", prompt="Go."),
        call("bash", command="touch sub"),
    )
    assert [(project.root / each).exists() for each in ("main", "sub")] == [False, not follows]
