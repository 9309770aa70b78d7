"""Knows how interpreters and project runners, such as `python -u` and `uv run`, are told what to run."""

from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.wrappers import from_program, program_name, split_options


class _Runner(NamedTuple):
    subcommands: tuple[str, ...] = ()  # One of these must come first, if there are any.
    valued: str = ""  # The options that take a value, separated by blanks.
    chdir: tuple[str, ...] = ()  # The options that name the folder in which the command runs.
    operands: int = 0  # How many words stand between the options and the command.


_UV_OPTIONS = (
    "-p -w -i -f -P --python --with --with-editable --with-requirements --project --directory --extra "
    "--group --only-group --no-group --package --env-file --from --index --index-url --default-index "
    "--extra-index-url --find-links --cache-dir --config-file --color"
)
_CONDA = _Runner(("run",), "-n -p --name --prefix --cwd", chdir=("--cwd",))
_RUNNERS = {
    "bundle": _Runner(("exec",)),
    "bunx": _Runner(valued="-p --package"),
    "caffeinate": _Runner(valued="-t -w"),
    "chronic": _Runner(),
    "conda": _CONDA,
    "cross-env": _Runner(),
    "direnv": _Runner(("exec",), operands=1),
    "dotenv": _Runner(valued="-e -f -v"),
    "go": _Runner(("run",), "-C -tags -mod", chdir=("-C",)),
    "gtimeout": _Runner(valued="-k -s --kill-after --signal", operands=1),
    "hatch": _Runner(("run",), "-e --env"),
    "mamba": _CONDA,
    "micromamba": _CONDA,
    "mise": _Runner(("exec", "x"), "-C --cd", chdir=("-C", "--cd")),
    "npm": _Runner(("exec", "x"), "-w --package --prefix --workspace"),
    "npx": _Runner(valued="-p -w --package --prefix --workspace"),
    "pdm": _Runner(("run",), "-p --project --venv"),
    "pipenv": _Runner(("run",)),
    "pipx": _Runner(("run",), "--python --spec"),
    "pixi": _Runner(("run",), "-e --environment --manifest-path"),
    "pnpm": _Runner(valued="-C -F --dir --filter --package", chdir=("-C", "--dir")),
    "poetry": _Runner(("run",), "-C -P --directory --project", chdir=("-C", "--directory")),
    "rye": _Runner(("run",), "--pyproject"),
    "taskset": _Runner(operands=1),
    "unbuffer": _Runner(),
    "uv": _Runner(("run",), _UV_OPTIONS, chdir=("--directory",)),
    "uvx": _Runner(valued=_UV_OPTIONS, chdir=("--directory",)),
    "yarn": _Runner(valued="-p --cwd", chdir=("--cwd",)),
}
# These runners work with or without such a word.
_OPTIONAL_SUBCOMMANDS = ("exec", "dlx", "run")


class _Interpreter(NamedTuple):
    valued: str = ""
    no_script: str = ""  # With one of these options, the operands are data.
    loads: str = ""  # The options whose value is a file of code. They take a value too.


_SHELL = _Interpreter("-o +o -O +O --init-file --rcfile", no_script="-c -n -s")
_NODE = _Interpreter(
    valued="-e -p -C -P --eval --print --conditions --env-file --input-type --title --tsconfig --project",
    no_script="-c -e -p --check --eval --print --test",
    loads="-r --require --import --loader --experimental-loader",
)
_INTERPRETERS = {
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "ksh", "fish"), _SHELL),
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "vite-node", "jiti", "zx"), _NODE),
    **dict.fromkeys(("python", "pypy"), _Interpreter("-c -m -W -X", no_script="-c -m")),
    **dict.fromkeys(("source", ".", "rscript", "julia", "elixir"), _Interpreter("-e", no_script="-e")),
    "bun": _Interpreter("-c -e --config --cwd --eval", no_script="-e --eval", loads="-r --preload"),
    "deno": _Interpreter("-c --config --import-map --lock"),
    "lua": _Interpreter("-e -l", no_script="-e"),
    "perl": _Interpreter("-e -E -I -m -M", no_script="-c -e -E"),
    "php": _Interpreter("-c -d -r", no_script="-l -r"),
    "ruby": _Interpreter("-e -E -I", no_script="-c -e", loads="-r"),
}
# The program is the value of an option, and the operands are data.
_PROGRAM_OPTIONS = dict.fromkeys(("awk", "gawk", "mawk", "jq", "sed"), ("-f", "--file", "--from-file"))
_VERSION_SUFFIX = lazy_regex(r"(?<=[a-z])[\d.]+\Z")


class Launched(NamedTuple):
    """The command that a project runner starts."""

    words: list[str]
    folder: str = ""


class Interpreted(NamedTuple):
    """What an interpreter is told to run."""

    files: list[str]
    module: str = ""  # As in `python -m NAME`.


def launched_by(words: list[str]) -> Launched | None:
    """Return the command that a runner such as `uv run` starts, or None for any other program."""
    runner = _RUNNERS.get(program_name(words[0]))
    if runner is None:
        return None
    options, operands = split_options(words[1:], runner.valued)
    if operands and operands[0] in (runner.subcommands or _OPTIONAL_SUBCOMMANDS):
        more_options, operands = split_options(operands[1:], runner.valued)
        options |= more_options
    elif runner.subcommands:
        return None
    if operands[1:2] == ["--"] and "@" in operands[0]:  # As in `mise exec node@22 -- ...`.
        operands = operands[2:]

    command = from_program(operands[runner.operands :])
    if not command:
        return None
    if program_name(words[0]) == "uv":
        if options.keys() & {"-m", "--module"}:
            command = ["python", "-m", *command]
        elif options.keys() & {"-s", "--script"}:
            command = ["python", *command]
    folder = ""
    for option in runner.chdir:
        folder = options.get(option, folder)
    return Launched(command, folder)


def interpreted_by(words: list[str]) -> Interpreted | None:
    """Return what an interpreter would run, or None for any other program."""
    name = _VERSION_SUFFIX.sub("", program_name(words[0]).partition("@")[0])
    arguments = words[1:]
    if name in _PROGRAM_OPTIONS:
        return Interpreted(_values_of(_PROGRAM_OPTIONS[name], arguments))
    interpreter = _INTERPRETERS.get(name)
    if interpreter is None:
        return None

    valued = f"{interpreter.valued} {interpreter.loads}"
    options, operands = split_options(arguments, valued, signs="-+")
    if name in ("bun", "deno"):
        if operands[:1] == ["run"]:
            _, operands = split_options(operands[1:], valued)
        if operands and not _is_path(operands[0]):
            operands = []  # A subcommand, or a script of package.json.

    leading = arguments[: len(arguments) - len(operands)]
    files = []
    reads_stdin = "-" in leading
    if not reads_stdin and not options.keys() & set(interpreter.no_script.split()):
        files += operands[:1]
    preloaded = _values_of(tuple(interpreter.loads.split()), leading)
    files += [value for value in preloaded if value.startswith((".", "/", "$"))]  # The rest are packages.
    if name in ("python", "pypy"):
        return Interpreted(files, module=options.get("-m", ""))
    return Interpreted(files)


def _is_path(word: str) -> bool:
    return ("/" in word or "." in word) and ":" not in word


def _values_of(options: tuple[str, ...], arguments: list[str]) -> list[str]:
    values = []
    for index, word in enumerate(arguments):
        name, equals, value = word.partition("=")
        if name not in options:
            continue
        if equals:
            values.append(value)
        else:
            values += arguments[index + 1 : index + 2]
    return values
