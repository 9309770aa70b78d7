"""The body of a Markdown command: a prompt with placeholders for arguments and for shell output."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from superagent.core.frozen import frozen
from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.config.keys import Owner
from superagent.hooks.definitions import DEFAULT_TIMEOUT, PLAIN_PROMPT, Program, Request
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.shell.words import split_words
from superagent.system.processes import ProcessResult

# A fenced block that opens with ```!, or !`command` in the text.
_SHELL = lazy_regex(r"```!\s*\n(?P<block>.*?)\n?```|(?<!\S)!`(?P<inline>[^`]+)`", re.DOTALL)
# `$ARGUMENTS[0]` and `$0` are the first argument, and `$ARGUMENTS` is all of them.
_ARGUMENT = lazy_regex(r"\$ARGUMENTS\[(?P<index>\d{1,4})\]|\$(?P<short_index>\d{1,4})(?!\w)|\$ARGUMENTS")
_SHELL_TOKEN = lazy_regex(
    rf"""
    (?P<argument>{_ARGUMENT.pattern})
    | \\.             # An escaped character.
    | ^[ \t]*\#.*     # A comment line, whose quotes open nothing.
    | (?P<quote>['"])
    """,
    re.VERBOSE | re.MULTILINE,
)


@frozen
class Template:
    """An action that prints the prompt, with the arguments and the output of its shell lines filled in."""

    parts: tuple[str | Program, ...]
    body: str
    claude_env: ClaudeEnv
    file_with_hooks: Path | None = None  # Its file, if the front matter has handlers.

    @property
    def owner(self) -> Owner:
        return self.claude_env.owner

    @property
    def programs(self) -> list[Program]:
        return [part for part in self.parts if isinstance(part, Program)]

    def __str__(self) -> str:
        return " · ".join(str(program) for program in self.programs) or PLAIN_PROMPT

    def written_text(self, typed: str) -> str:
        """Return the prompt without its shell lines' output, in which an `@` is only text."""
        words = split_words(typed)
        texts = [_with_arguments(part, words, typed) for part in self.parts if isinstance(part, str)]
        return "\n".join(texts)

    async def run(self, request: Request) -> ProcessResult:
        if self.file_with_hooks:
            request.host.use_skill(str(self.file_with_hooks))
        pieces = []
        for part in self.parts:
            if isinstance(part, str):
                pieces.append(_with_arguments(part, request.input, request.text))
                continue
            result = await self._run_program(part, request)
            if result.exit_code != 0:
                return result
            pieces.append(result.stdout.strip())
        if request.text and not self._takes_arguments(request):
            pieces.append(f"\n\nARGUMENTS: {request.text}")
        return ProcessResult(exit_code=0, stdout="".join(pieces))

    async def _run_program(self, program: Program, request: Request) -> ProcessResult:
        words = (program.shell, "-c", program.line, "hook", *request.input)
        variables = {**self.claude_env.literals, "ARGUMENTS": request.text}
        shell_request = request._replace(env=variables, input=[])
        assert request.run_program, "The runners supply it."
        return await request.run_program(replace(program, command=words), shell_request)

    def _takes_arguments(self, request: Request) -> bool:
        # A price such as $100 looks like a placeholder, but takes nothing.
        return _with_arguments(self.body, request.input, request.text) != self.body


def has_shell_lines(text: str) -> bool:
    return _SHELL.search(text) is not None


def parse_template(body: str, claude_env: ClaudeEnv) -> Template:
    """Split a command's body into its text and its shell lines."""
    parts: list[str | Program] = []
    position = 0
    for shell in _SHELL.finditer(body):
        script = shell["block"] or shell["inline"] or ""
        parts.append(claude_env.expand_paths(body[position : shell.start()]))
        parts.append(claude_env.program(_with_parameters(script), DEFAULT_TIMEOUT))
        position = shell.end()
    parts.append(claude_env.expand_paths(body[position:]))
    return Template(tuple(parts), body, claude_env)


def _index(placeholder: re.Match[str]) -> int | None:
    """Return which argument the placeholder stands for, or None when it stands for all of them."""
    digits = placeholder["index"] or placeholder["short_index"]
    if not digits:
        return None
    return int(digits)


def _with_arguments(text: str, words: Sequence[str], typed: str) -> str:
    """Fill in the placeholders. One for which there is no argument stays."""

    def value(placeholder: re.Match[str]) -> str:
        index = _index(placeholder)
        if index is None:
            return typed
        if index < len(words):
            return words[index]
        return placeholder[0]

    return _ARGUMENT.sub(value, text)


def _with_parameters(script: str) -> str:
    """Turn a script's placeholders into shell parameters.

    Claude Code pastes what was typed into the script. Here the shell never parses it.
    """
    open_quote = ""

    def convert(token: re.Match[str]) -> str:
        nonlocal open_quote
        if token["argument"]:
            return _parameter(token, open_quote)
        if token["quote"] == open_quote:
            open_quote = ""
        elif token["quote"] and not open_quote:
            open_quote = token["quote"]
        return token[0]

    return _SHELL_TOKEN.sub(convert, script)


def _parameter(placeholder: re.Match[str], open_quote: str) -> str:
    """Return the shell parameter for a placeholder, quoted to suit the quotes that it is in."""
    if open_quote == "'" and placeholder["short_index"]:
        return placeholder[0]  # That `$1` is awk's.
    index = _index(placeholder)
    if index is not None:
        parameter = "${" + str(index + 1) + "}"
    elif open_quote:
        parameter = "${ARGUMENTS}"
    else:
        parameter = "$@"
    if open_quote == '"':
        return parameter
    # Single quotes are closed before it, and opened again after it.
    return f'{open_quote}"{parameter}"{open_quote}'
