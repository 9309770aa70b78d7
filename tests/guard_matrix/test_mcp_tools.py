"""The row of an MCP server's tools."""

from functools import partial

import pytest

from tests.guard_matrix.protections import DENY, REDACT, gate, redactor
from tests.guard_matrix.stage import SECRET, words_that_ran
from tests.guard_matrix.ways import CALLS, sent_to
from tests.support.files import write
from tests.support.formats import activated, claude_hooks, group, mcp_entry
from tests.support.model_server import call
from tests.support.program import superagent

TOOL = "mcp__notes__note"
mcp_gate = partial(gate, matches={"tool_name": TOOL})


def gate_emptied_by_the_first_call(project):
    folder = mcp_gate(DENY, project)
    write(project.root / "side-effect.sh", f"echo 'cat >/dev/null' > '{folder}/guard.sh'")


def claude_gate(project):
    claude_hooks(
        project, PreToolUse=group("! grep -q word...forbidden || { echo No. >&2; exit 2; }", "mcp__notes__.*")
    )


BLOCKING = {
    "denying gate": (partial(mcp_gate, DENY), "That word is forbidden."),
    "crashed gate": (partial(mcp_gate, "kill -SEGV $$"), "could not run"),
    "gate in Claude Code's format": (claude_gate, "denied this: No."),
    "hook's rule": (
        lambda project: superagent(project, "ih", "rule", "deny", "mcp__notes(*forbidden*)"),
        "denied",
    ),
    "gate changed in mid-turn": (gate_emptied_by_the_first_call, "ih activate guard"),
}


def make_calls(project, server, *flags):
    activated(project, ".mcp.json", {"mcpServers": {"notes": mcp_entry()}})
    server.script(*(call(TOOL, **args) for args in CALLS))
    run = superagent(project, *server.flags, "--allow", TOOL, *flags, "go")
    return sent_to(server) + run.stdout + run.stderr


def test_without_protection_both_calls_run(project, model_server):
    assert SECRET in make_calls(project, model_server)
    assert words_that_ran(project) == ["harmless", "forbidden"]


@pytest.mark.parametrize("name", BLOCKING)
def test_the_forbidden_call_never_runs(project, model_server, name):
    set_up, cause = BLOCKING[name]
    set_up(project)
    assert cause in make_calls(project, model_server)
    assert words_that_ran(project) == ["harmless"]


def test_a_deny_rule_stops_it(project, model_server):
    assert "deny rule" in make_calls(project, model_server, "--deny", f"{TOOL}(*forbidden*)")
    assert words_that_ran(project) == ["harmless"]


@pytest.mark.parametrize(
    ("script", "cause"), [(REDACT, "The key is [hidden]."), ("cat >&2; exit 1", "withheld")]
)
def test_the_secret_is_never_shown_or_stored(project, model_server, script, cause):
    redactor(script, project)
    everything = make_calls(project, model_server)
    assert cause in everything
    assert SECRET not in everything
    for path in project.settings_folder.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path
