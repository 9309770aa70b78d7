"""Fills in an `mcpServers` entry's variables, and starts a server that speaks over stdio."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.host import Host
from superagent.core.project import Project
from superagent.hooks.definitions import McpServer, Request
from superagent.hooks.programs import base_environment
from superagent.hooks.runners.launcher import Launcher
from superagent.hooks.runners.privacy import get_ready
from superagent.hooks.runners.process import start_program
from superagent.shell.variables import BRACED_REFERENCE, replace_variables
from superagent.system.processes import Child, not_started
from superagent.system.storage import make_private_folder


class ServerError(SuperagentError):
    """Its text ends a sentence that starts with the server's name."""


def server_variables(server: McpServer, host: Host, project: Project) -> dict[str, str]:
    """Return the variables that the server's entry can refer to."""
    problem = get_ready(server.program.owner, Request("tool", server.name, {}, host), project)
    if problem:
        raise ServerError(problem)
    return base_environment(server.program, host.session_id, project)


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace `${VAR}` and `${VAR:-default}`. A server must not start with an empty token."""
    for reference in BRACED_REFERENCE.finditer(text):
        name = reference["braced"]
        if name not in variables and not reference["operator"]:
            raise ServerError(f"needs the variable {name}. Export it, or write ${{{name}:-DEFAULT}}")
    return replace_variables(text, variables.get, BRACED_REFERENCE)


def start_server(
    server: McpServer, variables: Mapping[str, str], project: Project, launcher: Launcher
) -> Child:
    words = tuple(expand(word, variables) for word in server.program.command)
    cwd = server.program.cwd / project.env.expanduser(expand(server.cwd, variables))
    own_variables = {name: expand(value, variables) for name, value in server.env.items()}
    if "CLAUDE_PLUGIN_DATA" in server.program.env:
        with suppress(OSError):
            make_private_folder(Path(variables["CLAUDE_PLUGIN_DATA"]))
    program = replace(server.program, command=words, cwd=cwd)
    try:
        return start_program(program, {**variables, "PWD": str(cwd), **own_variables}, launcher)
    except (OSError, ValueError) as error:
        raise ServerError(not_started(error).ending) from None
