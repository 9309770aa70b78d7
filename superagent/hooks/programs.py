"""Turns a hook's command into the words and variables of a process."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.secrets import MIN_SECRET_LENGTH, inherited_variables
from superagent.core.text import compact_json
from superagent.hooks.config.values import own_variables
from superagent.hooks.definitions import NO_VARIABLES, Action, Program, Request
from superagent.hooks.node_scope import scope_variables
from superagent.hooks.utf8 import as_utf8, with_utf8_locale
from superagent.shell.parameters import append_parameters
from superagent.shell.variables import BRACED_REFERENCE, expand_words, replace_variables, variable_names
from superagent.shell.words import plain_words

DEPTH_VARIABLE = "SUPERAGENT_DEPTH"
MAX_LEVELS = 2
THIRD_LEVEL = "a third level is refused"

_KNOWN_INTERPRETER = lazy_regex(r"node|python[\d.]*")
_NEVER_SECRET = {"HOME", "PATH", "PWD", "USER"}


def direct_words(program: Program, env: Mapping[str, str]) -> list[str] | None:
    """Return the words of a command that needs no shell, or needs one only for variables that are set."""
    if not isinstance(program.command, str):
        return list(program.command)
    if as_utf8(program.command) != program.command:
        return None  # `shell_words` encodes it.
    words = plain_words(program.command)
    if words is not None:
        return words

    if os.path.basename(program.shell) not in ("sh", "bash", "dash") or env.get("BASH_ENV"):
        return None  # The shell may read a start-up file, which can change any variable.
    words = expand_words(program.command.strip(), env)
    if words is None or "=" in words[0]:
        return None
    # Any other first word may be a built-in that differs from the program of its name.
    if "/" in words[0] or _KNOWN_INTERPRETER.fullmatch(words[0]):
        return words
    return None


def shell_words(program: Program, words: Sequence[str]) -> list[str]:
    """Return the shell's command line. The shell gets `words` as parameters, and never parses them."""
    line = program.line
    if words:
        line = append_parameters(line)
    return [program.shell, "-c", as_utf8(line), "hook", *words]


def words_of(request: Request) -> list[str]:
    """Return the arguments for a request's process. Only a slash command has any."""
    if request.kind != "command":
        return []
    return [as_utf8(word) for word in request.input]


def stdin_of(request: Request) -> bytes:
    """Return the standard input for a request's process: one line of JSON, or nothing for a slash command."""
    if request.kind == "command":
        return b""
    return f"{compact_json(request.input)}\n".encode()


def hook_variables(hook_folder: Path, project: Project) -> dict[str, str]:
    """Return the variables that tell a hook where it and the project are."""
    root = str(project.root)
    return {"SUPERAGENT_HOOK_DIR": str(hook_folder), "SUPERAGENT_CWD": root, "SUPERAGENT_WORKSPACE": root}


def environment(program: Program, request: Request, project: Project) -> dict[str, str]:
    """Return all the variables of the process that serves a request."""
    event = request.name if request.kind == "event" else ""
    env = base_environment(program, request.host.session_id, project, event, request.overrides)
    for name, value in request.env.items():
        env[name] = as_utf8(value)
    return env


def base_environment(
    program: Program,
    session_id: str,
    project: Project,
    event: str = "",
    overrides: Mapping[str, str] = NO_VARIABLES,
) -> dict[str, str]:
    """Return the variables that are known before a request comes."""
    private = private_variables(program, project, overrides)  # This may withhold a variable, so it is first.
    env = inherited_variables(project)
    if program.sandbox is not None:
        listed = {*program.sandbox.env, *program.sandbox.variables}
        env = {name: value for name, value in env.items() if name in listed or is_always_inherited(name)}
    env |= private
    env.update(hook_variables(program.hook_folder, project))
    env["SUPERAGENT_SESSION_ID"] = session_id
    env[DEPTH_VARIABLE] = str(_depth(project.env) + 1)
    env["PWD"] = str(program.cwd)
    env.pop("SUPERAGENT_EVENT", None)
    if event:
        env["SUPERAGENT_EVENT"] = event

    # The hook's own variables do not see one another.
    own = {}
    for name, value in program.env.items():
        own[name] = replace_variables(value, env.get, BRACED_REFERENCE)
    env = with_utf8_locale(env) | own | private
    return env | scope_variables(program, env)


def is_always_inherited(name: str) -> bool:
    """Return whether a sandboxed hook gets this variable without asking for it."""
    return name in ("PATH", "HOME", "PWD", "LANG", "LANGUAGE", "TZ") or name.startswith(
        ("LC_", "SUPERAGENT_")
    )


def private_variables(program: Program, project: Project, overrides: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that only this program's hook gets: its data folder and its config."""
    variables = own_variables(program.owner, project, overrides)
    return {name: as_utf8(value) for name, value in variables.items()}


def resolved_variables(env: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """Return `known`, and those of a hook's variables that refer to nothing else."""
    resolved = dict(known)
    for name, value in env.items():
        if any(referred not in known for referred in variable_names(value)):
            continue
        expanded = replace_variables(value, known.get, BRACED_REFERENCE)
        if "$" not in expanded:
            resolved[name] = expanded
    return resolved


def inherited_names(actions: Iterable[Action]) -> set[str]:
    """Return the names of the variables that the actions' `env` refers to."""
    names: set[str] = set()
    for action in actions:
        if isinstance(action, Program):
            for value in action.env.values():
                names.update(variable_names(value, BRACED_REFERENCE))
    return names


def secrets_of(actions: Iterable[Action], env: Mapping[str, str]) -> set[str]:
    """Return the values that the actions' `env` takes from the environment, which logs must not show."""
    names = inherited_names(actions) - _NEVER_SECRET
    values = [env.get(name, "") for name in names]
    return {value for value in values if len(value) >= MIN_SECRET_LENGTH}


def refuse_deep_nesting(env: Mapping[str, str]) -> None:
    """Raise ConfigError when hooks have started Superagent within itself too many times."""
    if _depth(env) >= MAX_LEVELS:
        raise ConfigError(
            f"Superagent was started by a hook of a Superagent that a hook started; {THIRD_LEVEL}. "
            "Pass --no-hooks where the hook starts it."
        )


def _depth(env: Mapping[str, str]) -> int:
    depth = env.get(DEPTH_VARIABLE, "")
    if not depth.isdecimal():
        return 0
    return int(depth)
