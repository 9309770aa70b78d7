"""The task of a `/loop` that names none: a loop.md file, or the built-in one."""

from pathlib import Path

from superagent.core.project import Project
from superagent.documents import DocumentError, read_text

MAX_BYTES = 25_000

BUILT_IN = """\
Look after the current work. Take the first of these that applies:
1. Finish what this conversation left open.
2. Deal with review comments, failing checks and merge conflicts on the current branch.
3. Do one short review of the current work, and report what you find.
Start nothing unrelated. If there is nothing to do, say so in one line."""


def default_task(project: Project) -> tuple[str, str]:
    """Where the task comes from, and its text. The text is always a prompt, never a command."""
    own = [project.root / folder / "loop.md" for folder in (".agent", ".commandcode")]
    for path in (*own, project.settings_folder / "loop.md", Path.home() / ".commandcode" / "loop.md"):
        if not path.is_file():
            continue
        if path in own and not project.contains(path):
            raise DocumentError(path, "it leads outside the project. Replace the link with a file.")
        if data := read_text(path).strip().encode():
            source, text = project.display(path), data[:MAX_BYTES].decode(errors="ignore")
            cut = f"\n[The file is cut here, at {MAX_BYTES:,} bytes.]" if len(data) > MAX_BYTES else ""
            return source, f"The task from {source}:\n\n{text}{cut}"
    return "built-in", BUILT_IN
