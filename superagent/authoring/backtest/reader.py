"""Starts the process that reads the transcripts, and takes its batches of calls."""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from superagent.authoring.backtest.messages import LENGTH_BYTES, Batch, Order
from superagent.authoring.backtest.transcripts import Summary
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.secrets import inherited_variables
from superagent.core.text import decode, join_lines
from superagent.system.processes import ProcessResult

# With -P, no module in the current folder can take the place of one of ours.
_COMMAND = (sys.executable, "-P", "-m", "superagent.authoring.backtest.reader_main")


class Reader:
    """The process waits while its pipe is full, so it is never far ahead and memory stays level."""

    def __init__(self, process: Process) -> None:
        self.summary = Summary()  # It is filled in after the last batch.
        self._process = process
        self._is_done = False

    async def next_batch(self) -> Batch | None:
        """Return None after the last one. What the process raised is raised here."""
        if self._is_done:
            return None
        message = await self._receive()
        if isinstance(message, Batch):
            return message
        self._is_done = True
        if isinstance(message, Exception):
            raise message
        self.summary = message
        return None

    async def _receive(self) -> Batch | Summary | Exception:
        stream = self._process.stdout
        assert stream
        try:
            length = int.from_bytes(await stream.readexactly(LENGTH_BYTES))
            message: Batch | Summary | Exception = pickle.loads(await stream.readexactly(length))
        except asyncio.IncompleteReadError:
            _, stderr = await self._process.communicate()
            ending = ProcessResult(self._process.returncode).ending
            problem = f"The process that reads the transcripts {ending}, so there is no result. Try again."
            return SuperagentError(join_lines(problem, decode(stderr).strip()))
        return message


@asynccontextmanager
async def start_reader(order: Order) -> AsyncIterator[Reader]:
    variables = inherited_variables(order.project)
    project = replace(order.project, env=Environment(variables))  # A live view cannot be pickled.
    process = await asyncio.create_subprocess_exec(
        *_COMMAND,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=variables,
        start_new_session=True,  # Ctrl+C reaches only us. If we are killed, its next write ends it.
    )
    try:
        assert process.stdin
        process.stdin.write(pickle.dumps(order._replace(project=project)))
        process.stdin.close()
        yield Reader(process)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
