"""The shell commands of one session that go on after their call has returned."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from superagent.core.text import one_line
from superagent.core.tool import ToolError

if TYPE_CHECKING:
    from superagent.core.host import Host
    from superagent.system.shell_process import ShellProcess

MAX_RUNNING = 32
MAX_REMEMBERED = 100


@dataclass(eq=False, repr=False)
class BackgroundCommand:
    id: str
    line: str
    process: ShellProcess
    owner: Host  # Another agent has other redactors, so it may not read the output.
    waiter: asyncio.Task[None]

    @property
    def is_running(self) -> bool:
        return not self.waiter.done()


class BackgroundCommands:
    def __init__(self) -> None:
        self._commands: dict[str, BackgroundCommand] = {}
        self._started = 0
        self._waiters: set[asyncio.Task[None]] = set()
        # Whether one has run since the user's last input, and so may have changed a hook in their name.
        self.has_run = False

    def note_input(self) -> None:
        self.has_run = bool(self._waiters)

    def require_room(self) -> None:
        running = [command.id for command in self._commands.values() if command.is_running]
        if len(running) >= MAX_RUNNING:
            raise ToolError(
                f"{MAX_RUNNING} background commands are running, which is the limit. "
                f"End one with bash_stop: {', '.join(running)}."
            )

    def add(self, line: str, process: ShellProcess, owner: Host) -> BackgroundCommand:
        """Keep a command until it ends, or the session does."""
        self._started += 1
        command = BackgroundCommand(f"bg-{self._started}", line, process, owner, self._wait_for(process))
        self._commands[command.id] = command
        ended = [each.id for each in self._commands.values() if not each.is_running]
        for old_id in ended[:-MAX_REMEMBERED]:
            del self._commands[old_id]
        return command

    def add_detached(self, process: ShellProcess) -> None:
        """Note what a line left running with its output redirected. That may outlive the session."""
        process.release()
        self._wait_for(process)

    def find(self, command_id: str, owner: Host) -> BackgroundCommand:
        own = {each.id: each for each in self._commands.values() if each.owner is owner}
        if command_id in own:
            return own[command_id]
        known = ", ".join(f"{each.id} ({one_line(each.line, 40)})" for each in own.values())
        advice = f"There are: {known}."
        if not known:
            advice = 'Start one with "background": true. None outlives its session.'
        raise ToolError(f'There is no background command "{one_line(command_id)}". {advice}')

    async def stop(self, command: BackgroundCommand) -> None:
        if command.is_running:
            await command.process.stop("was stopped")
            command.waiter.cancel()
            await asyncio.wait([command.waiter])

    async def close(self) -> None:
        if not self._waiters:
            return
        await asyncio.gather(*(self.stop(command) for command in self._commands.values()))
        for waiter in self._waiters:
            waiter.cancel()

    def _wait_for(self, process: ShellProcess) -> asyncio.Task[None]:
        async def wait() -> None:
            await process.wait_for_all()
            process.release()

        self.has_run = True
        waiter = asyncio.create_task(wait())
        self._waiters.add(waiter)
        waiter.add_done_callback(self._waiters.discard)
        return waiter
