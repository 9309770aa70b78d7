"""Keeps a failure's message from repeating the stderr that was just printed as progress."""

from typing import TypeVar, cast

from superagent.core.console import Note, Notice, Output, Progress, ToolFinished

AnyNotice = TypeVar("AnyNotice", bound=Notice)


class ShownProgress:
    def __init__(self) -> None:
        self._lines: set[str] = set()

    def unseen_lines(self, text: str) -> str:
        return "\n".join(line for line in text.split("\n") if line.strip() not in self._lines)

    def without_repeats(self, notice: AnyNotice) -> AnyNotice:
        """Take each notice that is about to be printed, and return what is new in it."""
        match notice:
            case Progress(text):
                self._lines.add(text.strip())
            case Note(level="error") | ToolFinished(is_error=True):
                headline, *details = notice.text.split("\n")
                unseen = [line for line in details if line.strip() not in self._lines]
                self._lines.clear()
                return cast(AnyNotice, notice._replace(text="\n".join([headline, *unseen])))
            case Output() | ToolFinished():
                self._lines.clear()
        return notice
