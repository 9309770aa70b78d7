"""Questions as numbered lists, for a terminal that cannot move its cursor."""

import asyncio
import sys
import termios
from collections.abc import Sequence

from superagent.core.console import Choice, Output
from superagent.core.text import split_names
from superagent.ui.lines import LineReader
from superagent.ui.sanitize import reveal_controls
from superagent.ui.stream import Stream
from superagent.ui.wording import detail_text

_LOCAL_FLAGS = 3  # The index of `lflag` in the list that `termios.tcgetattr` returns.


class LineQuestions:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._one_at_a_time = asyncio.Lock()

    async def ask(self, question: str, default: str, secret: bool) -> str | None:
        prompt = f"? {question}"
        if default and not secret:
            prompt += f" [{default}]"
        async with self._one_at_a_time:
            answer = await self._read(prompt, secret)
        if answer == "":
            return default
        return answer

    async def choose(self, question: str, choices: Sequence[Choice], detail: Output | None) -> str | None:
        async with self._one_at_a_time:
            if detail:
                self._stream.print(detail_text(detail, self._stream))
            self._list(question, choices)
            values = _numbered(choices)
            while answer := await self._read("A number, or Enter to cancel:"):
                if answer in values:
                    return values[answer]
        return None

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        async with self._one_at_a_time:
            self._list(question, choices)
            values = _numbered(choices)
            while answer := await self._read("Every number to tick, 0 for none, or Enter to cancel:"):
                numbers = set(split_names(answer))
                if numbers <= {"0", *values}:
                    return [value for number, value in values.items() if number in numbers]
        return None

    def _list(self, question: str, choices: Sequence[Choice]) -> None:
        lines = [f"? {question}"]
        for number, choice in enumerate(choices, 1):
            label = choice.label
            if choice.checked:
                label += " (ticked)"
            lines.append(f"  {number}. {label}  {choice.detail}".rstrip())
        self._stream.print(reveal_controls("\n".join(lines)))

    async def _read(self, prompt: str, secret: bool = False) -> str | None:
        before = termios.tcgetattr(sys.stdin)
        during = termios.tcgetattr(sys.stdin)
        if secret:
            during[_LOCAL_FLAGS] &= ~termios.ECHO
            during[_LOCAL_FLAGS] |= termios.ECHONL
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, during)  # This also drops what was typed ahead.
        try:
            self._stream.write(f"{reveal_controls(prompt)} ")
            line = await LineReader().read() or ""
            return line.strip()
        except EOFError:
            self._stream.print("")
            return None
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _numbered(choices: Sequence[Choice]) -> dict[str, str]:
    return {str(number): choice.value for number, choice in enumerate(choices, 1)}
