"""One call of a search tool: where it looks, and what it had to leave out."""

from pathlib import Path

from superagent.core.text import JsonObject
from superagent.core.tool import ToolContext, ToolError
from superagent.tools.walk import Deadline, Tree

NAMED_EXAMPLES = 5


class Search:
    def __init__(
        self, args: JsonObject, context: ToolContext, top: Path, deadline: Deadline, match_seconds: float
    ) -> None:
        self.args = args
        self.context = context
        self.top = top  # The file or folder that is searched.
        self.deadline = deadline
        self.match_seconds = match_seconds
        self.tree = Tree(top, context.project, deadline)
        self.position = ""  # The path that it has got to.
        self.is_cut = False
        self.reads_content = False
        self.binary_files: list[str] = []
        self.unreadable_files: list[str] = []

    def require_folder(self) -> None:
        if not self.top.is_dir():
            raise ToolError(f"{self.args['path']} is not a folder. Name a folder, or use read_file.")

    def relative_glob(self, glob: str) -> str:
        absolute_prefix = f"{self.top}/"
        if glob.startswith(absolute_prefix):
            return "./" + glob.removeprefix(absolute_prefix)
        return glob

    def display(self, path: str) -> str:
        shown = self.context.project.display(Path(path))
        if path.endswith("/"):
            return f"{shown}/"
        return shown

    def too_slow(self) -> str:
        place = ""
        if self.position:
            place = f" at {self.display(self.position)}"
        return (
            f"The search took too long and was stopped{place}, so the rest was not searched. "
            "Simplify the pattern or narrow the path."
        )

    def notes(self, *, found_any: bool) -> list[str]:
        """Say what was not searched. What is always left out is worth a line only when nothing was found."""
        if self.is_cut:
            return []
        notes = []
        unread = self.tree.unopened + self.unreadable_files
        if unread:
            notes.append(f"[Could not be read: {self._examples(unread)}.]")
        if found_any:
            return notes
        if self.tree.ignored:
            notes.append(
                f"[What git ignores was left out, such as {self._examples(self.tree.ignored)}. "
                "Name it in `path` to search it.]"
            )
        elif self.reads_content and self.tree.has_ignore_rules:
            notes.append("[Any file that git ignores was left out. Name it in `path` to search it.]")
        if self.binary_files:
            notes.append(f"[Binary files were left out: {self._examples(self.binary_files)}.]")
        # It names no file, since that would tell which of them hold a match.
        if self.reads_content and self.context.has_read_rules():
            notes.append("[Any file that the permission rules keep from being read was left out.]")
        return notes

    def _examples(self, paths: list[str]) -> str:
        topmost = sorted(paths, key=lambda path: (path.rstrip("/").count("/"), path))
        text = ", ".join(self.display(path) for path in topmost[:NAMED_EXAMPLES])
        if len(paths) > NAMED_EXAMPLES:
            text += f" and {len(paths) - NAMED_EXAMPLES:,} more"
        return text
