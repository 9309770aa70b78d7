"""`process` mode: one new process a call, with no shell where the line needs none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from superagent.core.project import Project
from superagent.hooks.definitions import Program, Request
from superagent.hooks.programs import direct_words, environment, shell_words, stdin_of, words_of
from superagent.system.processes import (
    KEPT_BYTES,
    RUNAWAY_BYTES,
    Child,
    ProcessResult,
    RunOptions,
    not_started,
)


def watch_for(program: Program, request: Request) -> RunOptions:
    # A reply could be lost where the output is cut, so a handler may not overflow at all.
    limit = KEPT_BYTES if request.kind == "event" else RUNAWAY_BYTES
    return RunOptions(program.timeout, limit, request.on_stdout, request.on_stderr)


def start(program: Program, env: Mapping[str, str], words: Sequence[str] = ()) -> Child:
    """Raises OSError or ValueError."""
    if not isinstance(program.command, str):
        return Child([*program.command, *words], program.cwd, env)
    if direct := direct_words(program, env):
        # The shell still knows its built-ins, and scripts that have no shebang.
        with suppress(OSError, ValueError):
            return Child([*direct, *words], program.cwd, env)
    return Child(shell_words(program, words), program.cwd, env)


async def run_cold(program: Program, request: Request, project: Project) -> ProcessResult:
    try:
        child = start(program, environment(program, request, project), words_of(request))
    except (OSError, ValueError) as error:
        return not_started(error)
    return await child.communicate(stdin_of(request), watch_for(program, request))
