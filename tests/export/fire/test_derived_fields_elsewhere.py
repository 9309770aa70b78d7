import shutil

import pytest

from tests.support.files import REPOSITORY, write
from tests.support.session import active_hook, handler, recorded

PATCH = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
WRITES = {
    "claude": ("Write", {"file_path": "./a.py", "content": "x"}),
    "codex": ("apply_patch", {"command": PATCH}),
    "gemini": ("write_file", {"file_path": "a.py", "content": "x"}),
}
SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


@pytest.fixture
async def seen(project, tmp_path, ih):
    path = tmp_path / "seen.jsonl"
    active_hook(project, "spy", *(handler(event, f"cat >> {path}") for event in ("pre_tool", "stop")))
    assert (await ih("export --agents claude,codex,gemini")).code == 0
    return lambda: recorded(path)[-1]


@pytest.mark.parametrize("agent", WRITES)
async def test_every_agent_gives_the_same_fields(fire, project, seen, agent):
    await fire(agent, "stop")
    assert seen()["changedFiles"] is None

    await fire(agent, "user_prompt", prompt="go")
    tool, tool_input = WRITES[agent]
    await fire(agent, "pre_tool", tool_name=tool, tool_input=tool_input, cwd=f"{project.root}/sub")
    assert (seen()["path"], seen()["relativePath"]) == (f"{project.root}/sub/a.py", "sub/a.py")
    await fire(agent, "pre_tool", tool_name=SHELLS[agent], tool_input={"command": "sudo npm i"})
    assert seen()["commands"] == [["npm", "i"]]

    write(project.root / "sub/a.py", "x")
    await fire(agent, "user_prompt", prompt="typed in the middle of the turn")
    await fire(agent, "stop")
    assert seen()["changedFiles"] == ["sub/a.py"]
    await fire(agent, "user_prompt", prompt="next")
    await fire(agent, "stop")
    assert seen()["changedFiles"] == []


async def test_a_stored_snapshot_opens_and_a_damaged_one_is_unknown(fire, project, seen):
    await fire("claude", "user_prompt", prompt="go")
    [stored] = (project.state_folder / "turns").glob("*.json")
    shutil.copy(REPOSITORY / "tests/fixtures/v2/turn-files.json", stored)
    await fire("claude", "stop")
    assert "deleted.txt" in seen()["changedFiles"]
    stored.write_text("{")
    await fire("claude", "stop")
    assert seen()["changedFiles"] is None
