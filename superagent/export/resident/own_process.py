"""Runs a request cold on the client's behalf. Python-class hooks share the process that runs them."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress

from superagent.core.text import decode, join_lines
from superagent.export.resident.requests import Answer, Header


async def fire_in_own_process(header: Header, payload: bytes, notes: Sequence[str]) -> Answer:
    """`notes` came from loading the hooks here. A change is told once, so the new process may lack them."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *header.command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=header.cwd, env=header.env
    )
    try:
        stdout, stderr = await process.communicate(payload)
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.terminate()
        raise
    code = await process.wait()
    if code < 0:
        code = 128 - code  # As a shell reports a signal.
    answer = Answer(code, decode(stdout), decode(stderr))
    if code != 0 or not notes:
        return answer

    reply = json.loads(answer.stdout)
    message = reply.get("systemMessage", "")
    untold = [note for note in notes if note not in message]
    reply["systemMessage"] = join_lines(*untold, message)
    return answer._replace(stdout=f"{json.dumps(reply)}\n")
