"""The command line, and the one place where a failure becomes an exit code."""

import gc
import sys
from typing import NoReturn

from superagent.core.errors import SuperagentError, explain

INTERRUPTED = 130
# Imports leave little garbage, and looking for it is a tenth of start-up. `run_async` lowers this again.
STARTING_GC_THRESHOLD = 200_000


def main() -> NoReturn:
    gc.set_threshold(STARTING_GC_THRESHOLD)
    code = _run()
    # The last collection only costs time, unless a Python hook left a file open.
    if "superagent.hooks.python.classes" not in sys.modules:
        gc.freeze()
    sys.exit(code)


def _run() -> int:
    try:
        match sys.argv[1:]:
            # Other agents run exactly this on every tool call, so it is spared the import of the parser.
            case ["--cwd", folder, "ih", "fire", "--agent", agent]:
                from superagent.cli.fire import run_fire

                run_fire(folder, agent)
                return 0
        return _run_root()
    except SuperagentError as error:
        _complain(str(error))
        return error.exit_code
    except BrokenPipeError:
        return 1
    except OSError as error:
        _complain(explain(error))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _run_root() -> int:
    import click

    from superagent.cli.root import root

    try:
        code = root.main(prog_name="superagent", standalone_mode=False)
    except click.Abort:
        return INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        _complain(error.format_message() + (f" See {context.command_path} --help." if context else ""))
        return error.exit_code
    return code if isinstance(code, int) else 0


def _complain(message: str) -> None:
    from superagent.core.console import Note
    from superagent.ui.plain import PlainConsole

    PlainConsole().show(Note(message, "error"))
