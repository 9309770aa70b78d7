"""One request to a worker: the line that is sent, and what the answer amounts to."""

import asyncio
import os

from superagent.core.text import JsonObject, compact_json, join_lines
from superagent.hooks.definitions import Request
from superagent.system.processes import Capture, ProcessResult, RunOptions, overflow

RESPONSE_KEYS = frozenset(("id", "exit", "stdout", "stderr"))
_PROTOCOL_KEYS = RESPONSE_KEYS | {"kind", "name", "input"}  # A worker may echo its request.


class WorkerCall:
    """It is made before its turn and read after it, so that neither keeps the worker waiting."""

    def __init__(self, request: Request, options: RunOptions) -> None:
        self.request = request
        self.options = options
        self.id = os.urandom(8).hex()  # Random, so that no response written ahead of its request can have it.
        message = {"id": self.id, "kind": request.kind, "name": request.name, "input": request.input}
        self.line = f"{compact_json(message)}\n".encode()

        # The worker fills in the rest.
        self.outcome: asyncio.Future[JsonObject | str] = asyncio.Future()  # The response, or why none came.
        self.earlier_log = ""  # What it printed while it was idle.
        self.log = Capture(options.on_stderr)  # What it prints besides the response.
        self.bare_verdicts: list[JsonObject] = []  # Denials printed as by a process, outside the response.
        self.seconds = 0.0

    def result(self) -> ProcessResult:
        """Report the outcome as if a process had run."""
        outcome = self.outcome.result()
        log = self.earlier_log + self.log.finish()
        if isinstance(outcome, str):
            return ProcessResult(stderr=log, seconds=self.seconds, failure=outcome)
        if self.request.kind == "event":
            outcome = _with_stray_verdicts(outcome, self.bare_verdicts, self.request)
        return _to_process_result(outcome, log, self.seconds, self.options)


def _with_stray_verdicts(
    response: JsonObject, bare_verdicts: list[JsonObject], request: Request
) -> JsonObject:
    """Move a verdict that stands beside "stdout", or outside the response, to where replies are read."""
    if not bare_verdicts and response.keys() <= _PROTOCOL_KEYS:
        return response
    from superagent.hooks.verdict_forms import SPECIFIC, near_verdicts, objection_in

    verdicts = list(bare_verdicts)
    extra = {key: value for key, value in response.items() if key not in _PROTOCOL_KEYS}
    rewrites = isinstance(extra.get("args"), dict) or (request.is_private and "result" in extra)
    if rewrites or extra.keys() & {"decision", SPECIFIC} or objection_in(extra) or any(near_verdicts(extra)):
        verdicts.append(extra)
    if not verdicts:
        return response
    return response | {"stdout": join_lines(response.get("stdout", ""), *map(compact_json, verdicts))}


def _to_process_result(response: JsonObject, log: str, seconds: float, options: RunOptions) -> ProcessResult:
    if not response.get("stdout") and not response.get("stderr"):  # How a gate lets a call pass.
        return ProcessResult(exit_code=response["exit"], stderr=log, seconds=seconds)
    stdout_capture = Capture(options.on_stdout)
    stdout_capture.add(response.get("stdout", "").encode(errors="replace"))
    stderr_capture = Capture(options.on_stderr)
    stderr_capture.add(response.get("stderr", "").encode(errors="replace"))
    stdout = stdout_capture.finish()
    stderr = join_lines(stderr_capture.finish(), log)
    if stdout_capture.size > options.max_stdout:
        return ProcessResult(
            stdout=stdout, stderr=stderr, seconds=seconds, failure=overflow(options.max_stdout)
        )
    return ProcessResult(exit_code=response["exit"], stdout=stdout, stderr=stderr, seconds=seconds)
