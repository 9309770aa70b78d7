"""The rows of `@path` and `!command`. Each can call only one built-in tool, so neither can run the probe."""

import pytest

from superagent.dispatch import Input
from tests.guard_matrix.protections import DENY, REDACT
from tests.guard_matrix.stage import SECRET
from tests.guard_matrix.ways import sent_to
from tests.support.files import write
from tests.support.session import active_hook, handler, says

# The tool that handlers see, and the line that reads a file.
WAYS = {"@path": ("read_file", "look at @{}"), "!command": ("bash", "!cat {}")}
GATES = {
    "denying gate": (DENY, "That word is forbidden."),
    "gate that exits 2": ("echo 'Not that word.' >&2; exit 2", "Not that word."),
    "crashed gate": ("kill -SEGV $$", "could not run"),
    "asking gate": (says({"decision": "ask", "reason": "Are you sure?"}), "Are you sure?"),
}


@pytest.fixture(params=WAYS)
def way(request, project):
    write(project.root / "harmless", "HARMLESS TEXT")
    write(project.root / "forbidden", f"The key is {SECRET}.")
    return WAYS[request.param]


async def read_both(app, way, server):
    """Return what the model was sent."""
    for line in (way[1].format("harmless"), way[1].format("forbidden"), "go on"):
        await app.dispatch(Input(line, typed=line, at_terminal=True))
    assert "HARMLESS TEXT" in sent_to(server)
    return sent_to(server)


def gate(project, way, on_forbidden):
    entry = handler("pre_tool", "bash guard.sh", matches={"tool_name": way[0]})
    script = f'case $(cat) in *forbidden\\"*)\n{on_forbidden}\n;; esac\n'
    return active_hook(project, "guard", entry, files={"guard.sh": script})


@pytest.mark.parametrize("mode", ["default", "plan"])
async def test_without_protection_both_are_read_and_nothing_asks(start, model_server, console, way, mode):
    app = await start(model_server, permission_mode=mode)
    assert SECRET in await read_both(app, way, model_server)
    assert console.questions == []


@pytest.mark.parametrize("name", GATES)
async def test_a_gate_stops_it(project, start, model_server, console, way, name):
    on_forbidden, cause = GATES[name]
    gate(project, way, on_forbidden)
    assert SECRET not in await read_both(await start(model_server), way, model_server)
    assert cause in str(console.notices)


async def test_a_deny_rule_stops_it(start, model_server, console, way):
    app = await start(model_server, deny=[f"{way[0]}(*forbidden)"])
    assert SECRET not in await read_both(app, way, model_server)
    assert "deny rule" in str(console.notices)


async def test_a_gate_that_changed_with_nobody_there_stops_it(project, start, model_server, console, way):
    folder = gate(project, way, DENY)
    app = await start(model_server)
    write(folder / "guard.sh", "cat >/dev/null")
    app.refresh(user_present=False)
    for line in (way[1].format("forbidden"), "go on"):
        await app.dispatch(Input(line, typed=line, at_terminal=True))
    assert SECRET not in str(console.notices) + sent_to(model_server)
    assert "ih activate guard" in str(console.notices)


@pytest.mark.parametrize(
    ("script", "cause"), [(REDACT, "The key is [hidden]."), ("! grep -q hunter2", "withheld")]
)
async def test_a_redactor_hides_the_secret(project, start, model_server, console, way, script, cause):
    entry = handler("post_tool", "bash redact.sh", rewrites=True, matches={"tool_name": way[0]})
    active_hook(project, "redactor", entry, files={"redact.sh": script})
    sent = await read_both(await start(model_server), way, model_server)
    assert cause in sent + str(console.notices)
    assert SECRET not in sent + str(console.notices)
    for path in project.settings_folder.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path
