"""Which commands a question may offer to allow with a wildcard, and which never by themselves."""

import re

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.parse import ShellLine, SimpleCommand, TooDeeplyNested
from superagent.shell.unwrap import unwrap
from superagent.shell.wrappers import SHELLS, program_name

# Each prefix names one job. Any other command is offered exactly as it stands.
_ROUTINE_COMMAND = lazy_regex(
    r"""
    (?: (?:uv|poetry|pdm|pipenv|hatch)\ run\  | (?:bundle|pnpm|yarn)\ exec\  | npx\  )?
    (?: [\w./-]*/ )?    # As in .venv/bin/pytest.
    (?: (?:python[0-9.]*\ -m\ )? (?:pytest|unittest|mypy|ruff|black|isort|flake8|pylint|pyright)
      | ls | pwd | wc | which | tsc | eslint | prettier | jest | vitest | mocha | rspec | rubocop | phpunit
      | git\ (?:status|diff|log|show|blame|add|commit)
      | (?:npm|pnpm|yarn|bun)\ run\ \w[\w:-]*
      | (?:npm|pnpm|yarn|bun|deno|cargo|go|dotnet|mix|swift|make|just|mvnw?|gradlew?)
        \ (?:test|build|check|lint|vet|clippy|fmt)
      | python[0-9.]*\ manage\.py\ (?:test|check)
    ) (?=\ |\Z)
    """,
    re.VERBOSE,
)
_INTERPRETER = lazy_regex(r"(?:python|pypy|node|nodejs|deno|bun|ruby|perl|php|lua|pwsh|Rscript)[0-9.]*")


def routine_prefix(command: SimpleCommand) -> str:
    """Return the words that say what job the command does, or "" if any argument could change that."""
    routine = _ROUTINE_COMMAND.match(command.text)
    if routine is None or command.redirections:
        return ""
    return routine[0]


def is_bare_interpreter(command: SimpleCommand) -> bool:
    """Return whether it runs whatever code it is fed, as `sh` does at the end of a pipe."""
    try:
        invocations = unwrap(ShellLine([command])).invocations
    except TooDeeplyNested:
        return True
    for invocation in invocations:
        program = program_name(invocation.words[0])
        if program not in SHELLS and not _INTERPRETER.fullmatch(program):
            continue
        arguments = invocation.words[1:]
        if arguments in (["--version"], ["-V"]):
            continue
        reads_stdin = arguments[:1] in (["-"], ["-s"], ["/dev/stdin"])
        if reads_stdin or all(word.startswith("-") for word in arguments):
            return True
    return False
