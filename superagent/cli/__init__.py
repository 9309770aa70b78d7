"""The command line, and the one place where a failure becomes an exit code."""

import gc
import os
import sys
from typing import NoReturn

from superagent.cli.exit_codes import FAILED, INTERRUPTED
from superagent.core.errors import SuperagentError, explain

# Imports leave little garbage, and looking for it is a tenth of start-up. `run_async` lowers this again.
STARTING_GC_THRESHOLD = 200_000
_COMPLETE_VARIABLE = "_SUPERAGENT_COMPLETE"  # Click's completion scripts set it.


def main() -> NoReturn:
    """Run the program with this process's arguments, and exit."""
    gc.set_threshold(STARTING_GC_THRESHOLD)
    exit_code = _run_and_report_errors()
    # The last collection only costs time, unless a Python hook left a file open.
    if "superagent.hooks.python.classes" not in sys.modules:
        gc.freeze()
    sys.exit(exit_code)


def _run_and_report_errors() -> int:
    try:
        return _run()
    except SuperagentError as error:
        _show_error(str(error))
        return error.exit_code
    except BrokenPipeError:
        return FAILED
    except OSError as error:
        _show_error(explain(error))
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        _report_crash(error)
        return FAILED  # A gate's exported entry blocks on any code but 0.


def _run() -> int:
    match sys.argv[1:]:
        # Other agents run exactly this on every tool call, so it is spared the import of the parser.
        case ["--cwd", folder, "ih", "fire", "--agent", agent_name]:
            from superagent.cli.fire import run_fire

            run_fire(folder, agent_name)
            return 0
    return _run_parser()


def _run_parser() -> int:
    import click

    from superagent.cli.root import root

    if os.environ.get(_COMPLETE_VARIABLE):
        from superagent.cli.completion import answer_shell

        return answer_shell(root, os.environ[_COMPLETE_VARIABLE])
    try:
        result = root.main(prog_name="superagent", standalone_mode=False)
    except click.Abort:
        return INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        message = error.format_message()
        if isinstance(error, click.UsageError) and error.ctx:
            message += f" See {error.ctx.command_path} --help."
        _show_error(message)
        return error.exit_code
    if isinstance(result, int):
        return result
    return 0


def _show_error(message: str) -> None:
    from superagent.core.console import Note
    from superagent.ui.plain import PlainConsole

    PlainConsole().show(Note(message, "error"))


def _report_crash(error: Exception) -> None:
    from pathlib import Path

    from superagent.core.environment import Environment
    from superagent.core.project import project_at
    from superagent.system.crash_log import report_crash
    from superagent.ui.plain import PlainConsole

    # All projects share one log, and finding the real project may be what crashed.
    any_project = project_at(Path("/"), Environment.of_process())
    report_crash(error, any_project, PlainConsole())
