"""`superagent hooks list` and `view`, on what is not a whole hook."""

from superagent.export.exporting import export_hooks
from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, handler


async def test_list_marks_an_export_that_is_behind_and_its_advice_widens_no_choice(project, start):
    active_hook(project, "guard", handler("stop", "true"))
    active_hook(project, "private", handler("stop", "true"))
    export_hooks((await start()).hooks, ["claude"], ["guard"])
    active_hook(project, "guard", handler("pre_tool", "exit 2"))

    listed = superagent(project, "hooks", "list", "claude").stdout
    assert "claude (out of date)" in listed
    assert superagent(project, *listed.rpartition("Run: superagent")[2].split()).returncode == 0

    listed = superagent(project, "hooks", "list", "claude").stdout
    assert "guard" in listed and "out of date" not in listed and "private" not in listed


def test_view_finds_an_entry_by_its_name(project):
    entries = [{"name": "NoSecrets", "file": "gate.py"}, {"name": "lint", "command": "echo linted"}]
    write(project.root / ".cecli.conf.yml", {"hooks": {"pre_tool": entries}})
    write(project.root / "gate.py", "class NoSecrets: ...\n")

    assert superagent(project, "hooks", "view", "NoSecrets").stdout == "class NoSecrets: ...\n"
    assert superagent(project, "hooks", "view", "lint").stdout == "echo linted\n"
    assert "Did you mean NoSecrets?" in superagent(project, "hooks", "view", "NoSecret").stderr
