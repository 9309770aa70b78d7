"""`process` mode: one new process a call, with no shell where the line needs none."""

from contextlib import suppress

from superagent.hooks.programs import environment, plain_words, shell_words, stdin_of, words_of
from superagent.hooks.records import Program, Request
from superagent.processes import KEPT_BYTES, RUNAWAY_BYTES, Child, Completed, Watch, run_process
from superagent.project import Project


def watch_for(program: Program, request: Request) -> Watch:
    # A reply could be lost where the output is cut, so a handler may not overflow at all.
    limit = KEPT_BYTES if request.kind == "event" else RUNAWAY_BYTES
    return Watch(program.timeout, limit, request.on_stdout, request.on_stderr)


async def run_cold(program: Program, request: Request, project: Project) -> Completed:
    env, watch = environment(program, request, project), watch_for(program, request)
    words, stdin = words_of(request), stdin_of(request)
    if not isinstance(program.command, str):
        return await run_process([*program.command, *words], program.cwd, watch, env=env, stdin=stdin)
    child = None
    if plain := plain_words(program.command):
        # The shell still knows its built-ins, and scripts that have no shebang.
        with suppress(OSError, ValueError):
            child = Child([*plain, *words], program.cwd, env)
    if child:
        return await child.communicate(stdin, watch)
    return await run_process(shell_words(program, words), program.cwd, watch, env=env, stdin=stdin)
