"""The task of a `/loop` that names none: a loop.md file, or the built-in one."""

from typing import NamedTuple

from superagent.core.project import Project
from superagent.documents import DocumentError, read_text

MAX_BYTES = 25_000

BUILT_IN = """\
Look after the current work. Take the first of these that applies:
1. Finish what this conversation left open.
2. Deal with review comments, failing checks and merge conflicts on the current branch.
3. Do one short review of the current work, and report what you find.
Start nothing unrelated. If there is nothing to do, say so in one line."""


class DefaultTask(NamedTuple):
    source: str
    text: str  # Always a prompt, never a command.


def default_task(project: Project) -> DefaultTask:
    """Return the task in the first loop.md that has one, or else the built-in task."""
    project_files = [project.root / ".agent" / "loop.md", project.root / ".commandcode" / "loop.md"]
    user_files = [project.settings_folder / "loop.md", project.env.home / ".commandcode" / "loop.md"]
    for path in project_files + user_files:
        if not path.is_file():
            continue
        if path in project_files and not project.contains(path):
            raise DocumentError(path, "it leads outside the project. Replace the link with a file.")
        text = read_text(path).strip()
        if text:
            source = project.display(path)
            return DefaultTask(source, f"The task from {source}:\n\n{_truncate(text)}")
    return DefaultTask("built-in", BUILT_IN)


def _truncate(text: str) -> str:
    data = text.encode()
    if len(data) <= MAX_BYTES:
        return text
    kept = data[:MAX_BYTES].decode(errors="ignore")
    return f"{kept}\n[The file is cut here, at {MAX_BYTES:,} bytes.]"
