"""What `bash`, `bash_output` and `bash_stop` do."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from superagent.core.console import OpenLine, Progress
from superagent.core.environment import AGENT_SHELL_VARIABLE
from superagent.core.secrets import inherited_variables, known_secrets
from superagent.core.session_env import session_env_path
from superagent.core.text import JsonObject, count, cut_middle, decode, join_lines
from superagent.core.tool import ReportedCall, ToolContext, ToolError, ToolResult
from superagent.shell.read_only import reading_of
from superagent.system.processes import INTERRUPTED, KEPT_BYTES, RUNAWAY_BYTES, not_started, overflow
from superagent.system.shell_process import ShellProcess, start_shell
from superagent.tools.background import BackgroundCommand, BackgroundCommands

SHOW_EVERY_SECONDS = 0.05

_LEFTOVERS_ENDED = (
    '[What it left running ended with its sandbox. To keep it running, pass "background": true.]'
)
_IT_WAS_SANDBOXED = (
    "[It ran in a sandbox: no network, no credentials, and writes only to the project, outside .git and "
    'agent config. If that is why it failed, pass "unsandboxed": true, which asks the user.]'
)
_SESSION_SCRIPT = "SUPERAGENT_SESSION_SCRIPT"

# Nobody can answer an editor or a password prompt.
_UNATTENDED = {"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "GIT_PAGER": "cat", "PAGER": "cat"}


async def run_line(
    args: JsonObject, context: ToolContext, background: BackgroundCommands, timeout: float
) -> ToolResult:
    line = args["command"]
    if not line.strip():
        raise ToolError("The command is empty. Give a shell line to run.")
    if args.get("background"):
        background.require_room()
        command = background.add(line, _start(line, context, {}), context.host)
        advice = "Read its output with bash_output, and end it with bash_stop."
        return ToolResult(f"Started in the background with id {command.id}\n{advice}")

    with _variables_for_git(line, context) as variables:
        process = _start(line, context, variables)
        try:
            with _showing_output(process, context):
                await _wait(process, timeout)
        except asyncio.CancelledError:
            await process.stop(INTERRUPTED)
            context.on_interrupt(_result(process))
            raise

    if context.start_sandboxed:
        return await _sandboxed_result(process)
    if process.holds_output:
        command = background.add(line, process, context.host)
        note = f"[What it started goes on in the background with id {command.id}]"
        return _result(process, note)
    if not process.result.failure and process.has_leftovers:
        background.add_detached(process)
    process.release()
    return _result(process)


async def _sandboxed_result(process: ShellProcess) -> ToolResult:
    notes = []
    # The sandbox holds the output open for as long as anything runs in it.
    if process.holds_output:
        await process.end_leftovers()
        notes.append(_LEFTOVERS_ENDED)
    process.release()
    if process.result.exit_code:
        notes.append(_IT_WAS_SANDBOXED)
    return _result(process, join_lines(*notes))


def _start(line: str, context: ToolContext, variables: dict[str, str]) -> ShellProcess:
    """Every shell command starts here."""
    env = inherited_variables(context.project) | _UNATTENDED | {AGENT_SHELL_VARIABLE: "1"} | variables
    with suppress(OSError):  # Most sessions have no such file.
        env[_SESSION_SCRIPT] = decode(session_env_path(context.project).read_bytes())
        line = f'eval "${_SESSION_SCRIPT}"; unset {_SESSION_SCRIPT}\n{line}'
    try:
        return start_shell(line, context.project, env, context.start_sandboxed)
    except (OSError, ValueError) as error:
        raise ToolError(f"The command {not_started(error).ending}.") from None


@contextmanager
def _variables_for_git(line: str, context: ToolContext) -> Iterator[dict[str, str]]:
    """A line that may have run without a question must change nothing, not even git's index."""
    project = context.project
    reading = None
    if not context.start_sandboxed and "git" in line.replace("\\", "").replace("'", "").replace('"', ""):
        reading = reading_of(line, str(project.root))
    if reading is None or not reading.git_commands:
        yield {}
        return
    from superagent.system.reading_git import variables_for_reading

    with variables_for_reading(reading.folder, project, diffs="diff" in reading.git_commands) as variables:
        yield variables


async def _wait(process: ShellProcess, timeout: float) -> None:
    await asyncio.wait([process.exited, process.overflowed], timeout=timeout, return_when="FIRST_COMPLETED")
    if process.overflowed.done():
        await process.stop(overflow(RUNAWAY_BYTES))
    elif process.exited.done():
        await process.read_late_output()
    else:
        await process.stop(f"timed out after {timeout:g} s")


@contextmanager
def _showing_output(process: ShellProcess, context: ToolContext) -> Iterator[None]:
    """Show the output as it comes, at a pace that a screen can follow."""
    show = context.show_output
    if show is None or context.is_redacted():
        yield
        return
    loop = asyncio.get_running_loop()
    secrets = known_secrets(context.project)
    timer: asyncio.TimerHandle | None = None

    def show_lines() -> None:
        skipped, lines = process.output.new_lines()
        if skipped:
            show(Progress(f"… {count(skipped, 'line')} not shown"))
        for line in lines:
            show(Progress(secrets.mask(line)))

    def show_news() -> None:
        nonlocal timer
        timer = None
        show_lines()
        if not secrets:  # Half a secret cannot be masked.
            show(OpenLine(process.output.open_line))

    def schedule() -> None:
        nonlocal timer
        if timer is None:
            timer = loop.call_later(SHOW_EVERY_SECONDS, show_news)

    process.on_output = schedule
    try:
        yield
        show_lines()
        if process.output.open_line:
            show(Progress(secrets.mask(process.output.open_line)))
    finally:
        process.on_output = lambda: None
        if timer:
            timer.cancel()


def _result(process: ShellProcess, note: str = "") -> ToolResult:
    output = process.output.take()
    ended = process.result
    failed = ended.exit_code != 0
    if failed:
        note = join_lines(note, f"The command {ended.ending}.")
    text = join_lines(output.rstrip("\n"), note)
    details = {"stdout": cut_middle(output, KEPT_BYTES), "stderr": "", "exit_code": ended.exit_code}
    return ToolResult(text or "(no output)", is_error=failed, details=details, is_shell_output=True)


async def read_output(command: BackgroundCommand, context: ToolContext, wait: float) -> ToolResult:
    if wait:
        await asyncio.wait([command.waiter], timeout=wait)
    return _news(command, context)


async def stop(
    command: BackgroundCommand, context: ToolContext, background: BackgroundCommands
) -> ToolResult:
    await background.stop(command)
    return replace(_news(command, context), is_error=False)


def _news(command: BackgroundCommand, context: ToolContext) -> ToolResult:
    """Return the output since the last look, and how the command stands."""
    process = command.process
    if command.is_running:
        # A redactor could not recognize half a secret, so an unfinished line waits.
        is_masked = context.is_redacted() or bool(known_secrets(context.project))
        output = process.output.take(with_open_line=not is_masked)
        state = "is still running"
        exit_code = None
    else:
        output = process.output.take()
        state = process.result.ending
        exit_code = process.result.exit_code
    text = output.rstrip("\n") or "(no new output)"
    return ToolResult(
        join_lines(text, f"The command {state}."),
        is_error=bool(exit_code),
        details={"stdout": cut_middle(output, KEPT_BYTES), "stderr": "", "exit_code": exit_code},
        is_shell_output=True,
        reported_as=ReportedCall("bash", {"command": command.line, "background": True, "id": command.id}),
    )
