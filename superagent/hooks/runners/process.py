"""`process` mode: one new process a call, with no shell where the line needs none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.hooks.definitions import Program, Request
from superagent.hooks.event_table import Event
from superagent.hooks.programs import direct_words, environment, shell_words, stdin_of, words_of
from superagent.hooks.runners.launcher import Launcher
from superagent.system.processes import (
    KEPT_BYTES,
    RUNAWAY_BYTES,
    Child,
    ProcessResult,
    RunOptions,
    not_started,
)

# How long to wait after a hook's exit for output that is still on its way, as through `exec > >(tee log)`.
LATE_VERDICT_SECONDS = 1.0
LATE_OUTPUT_SECONDS = 0.2


def awaits_verdict(request: Request) -> bool:
    """Whether output that comes late may be a denial or a redaction."""
    is_stop = request.kind == "event" and request.name == Event.STOP
    return request.is_gate or request.is_private or is_stop


def run_options(program: Program, request: Request) -> RunOptions:
    """Return the time limit, output limit and output callbacks for one call."""
    # A reply could be lost where the output is cut, so a handler may not overflow at all.
    limit = KEPT_BYTES if request.kind == "event" else RUNAWAY_BYTES
    return RunOptions(
        timeout=program.timeout,
        max_stdout=limit,
        on_stdout=request.on_stdout,
        on_stderr=request.on_stderr,
        late_seconds=LATE_VERDICT_SECONDS if awaits_verdict(request) else LATE_OUTPUT_SECONDS,
        is_complete=_holds_verdict,
    )


def _holds_verdict(stdout: str) -> bool:
    from superagent.hooks.printed import holds_verdict

    return holds_verdict(stdout)


def start_program(
    program: Program, env: Mapping[str, str], launcher: Launcher, words: Sequence[str] = ()
) -> Child:
    """Start the program with `words` as further arguments. Raise OSError or ValueError if that fails."""
    if not isinstance(program.command, str):
        return launcher.start(program, [*program.command, *words], env)
    command = direct_words(program, env)
    if command and program.sandbox is not None and not _is_program(command[0], env):
        command = None  # In a sandbox, the failure would come too late for the shell to get its turn.
    if command:
        # If this fails the shell gets a turn: it knows its built-ins, and runs scripts with no shebang.
        with suppress(OSError, ValueError):
            return launcher.start(program, [*command, *words], env)
    return launcher.start(program, shell_words(program, words), env)


def _is_program(word: str, env: Mapping[str, str]) -> bool:
    return "/" not in word and Environment(env).which(word) is not None


async def run_cold(program: Program, request: Request, project: Project, launcher: Launcher) -> ProcessResult:
    """Run one call in a new process."""
    try:
        child = start_program(program, environment(program, request, project), launcher, words_of(request))
    except (OSError, ValueError) as error:
        return not_started(error)
    return await child.communicate(stdin_of(request), run_options(program, request))
