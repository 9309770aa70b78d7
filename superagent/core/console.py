"""How the layers below the terminal talk to the user: they emit notices and ask questions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from superagent.core.frozen import frozen
from superagent.core.text import JsonObject


class Note(NamedTuple):
    """A remark beside the work. Never part of a one-shot run's stdout."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


class Output(NamedTuple):
    """What a command produced, as whole lines."""

    text: str
    syntax: str = ""  # A Pygments lexer name, such as "diff" or "json".


class Table(NamedTuple):
    """What a command produced, in columns. An empty header is not shown."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Progress(NamedTuple):
    """One line of a running shell command's output, or of a hook's stderr."""

    text: str


class OpenLine(NamedTuple):
    """The line that a shell command is still writing, such as a progress bar. The next one replaces it."""

    text: str


class Activity(NamedTuple):
    """What the spinner names. Activities nest, and each ends with the same label."""

    label: str
    running: bool
    is_progress_bar: bool = False  # It is shown outside the REPL too. Nothing else may be shown meanwhile.


class AnswerText(NamedTuple):
    """The next piece of the model's streamed Markdown."""

    text: str


class ReasoningText(NamedTuple):
    """The next piece of the model's reasoning, or of its summary. `AnswerEnded` ends it too."""

    text: str


class AnswerEnded(NamedTuple):
    discarded: bool = False  # The stream broke, and the request will be made again.


class ToolStarted(NamedTuple):
    call_id: str
    name: str
    args: JsonObject


class ToolFinished(NamedTuple):
    call_id: str
    name: str
    text: str
    is_error: bool
    diff: str = ""


class WholeResult(ToolFinished):
    """The result of a command that the user typed. It is shown in full."""


Notice = (
    Note
    | Output
    | Table
    | Progress
    | OpenLine
    | Activity
    | AnswerText
    | ReasoningText
    | AnswerEnded
    | ToolStarted
    | ToolFinished
)


@frozen
class Choice:
    value: str
    label: str
    detail: str = ""
    checked: bool = False


class Console(Protocol):
    """Each question gives None when it is cancelled, or when nobody is there to answer."""

    @property
    def interactive(self) -> bool: ...

    def show(self, notice: Notice) -> None: ...

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> str | None: ...

    async def choose(
        self, question: str, choices: Sequence[Choice], detail: Output | None = None
    ) -> str | None:
        """`detail`, such as a diff or a command line, is shown whole above the question."""

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None: ...


# No comes first, so that a stray Enter agrees to nothing.
NO_OR_YES = (Choice("no", "No"), Choice("yes", "Yes"))


async def confirm(console: Console, question: str, detail: Output | None = None) -> bool:
    return await console.choose(question, NO_OR_YES, detail) == "yes"


@contextmanager
def activity(console: Console, label: str) -> Iterator[None]:
    console.show(Activity(label, running=True))
    try:
        yield
    finally:
        console.show(Activity(label, running=False))
