import pytest

from superagent.core.tool import ToolError
from superagent.tools.memory import MAX_PROMPT_CHARACTERS, recall_memory
from tests.support.files import write


async def test_notes_are_kept_recalled_replaced_and_deleted(project, call):
    assert recall_memory(project) == ""
    await call("memory_write", name="Test commands", content="make check")
    await call("memory_write", name="style", content="tabs")
    await call("memory_write", name="style.md", content="spaces")
    assert recall_memory(project) == "## style\nspaces\n\n## test-commands\nmake check"
    assert (await call("memory_recall", query="MAKE")).text == "## test-commands\nmake check"
    await call("memory_write", name="test-commands", content="")
    assert (await call("memory_recall")).text == "## style\nspaces"


async def test_a_name_cannot_leave_the_memory_folder(call):
    result = await call("memory_write", name="../../AGENT", content="x")
    assert result.text == "Saved .agent/memory/agent.md."


@pytest.mark.parametrize("link", [".agent", ".agent/memory", ".agent/memory/a.md"])
async def test_memory_follows_no_symlink(project, call, tmp_path, link):
    note = write(tmp_path / "outside/.agent/memory/a.md", "private")
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(tmp_path / "outside" / link)
    assert recall_memory(project) == ""
    with pytest.raises(ToolError, match="symlink"):
        await call("memory_write", name="a", content="x")
    assert note.read_text() == "private"


async def test_a_note_too_long_for_the_prompt_is_counted_and_can_be_recalled(project, call):
    await call("memory_write", name="long", content="x" * MAX_PROMPT_CHARACTERS)
    assert recall_memory(project).startswith("[Notes not shown: 1.")
    assert "x" * MAX_PROMPT_CHARACTERS in (await call("memory_recall")).text
