"""Slash commands written in Markdown: a prompt with places for arguments and for shell output."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from superagent.core.text import clean, one_line
from superagent.documents import DocumentError, read_text, split_front_matter
from superagent.hooks.definitions import DEFAULT_TIMEOUT, HookCommand, Program, Request, Skill
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.runners.process import run_cold
from superagent.system.processes import ProcessResult

# A fenced block that opens with ```!, or !`command` in the text.
_SHELL = re.compile(r"```!\s*\n(.*?)\n?```|(?<!\S)!`([^`]+)`", re.DOTALL)
_ARGUMENT = re.compile(r"\$ARGUMENTS\[(\d{1,4})\]|\$(\d{1,4})(?!\w)|\$ARGUMENTS")
_QUOTED_OR_ARGUMENT = re.compile(rf"""{_ARGUMENT.pattern}|\\.|(?m:^[ \t]*#.*)|['"]""")


class MarkdownCommands(NamedTuple):
    commands: tuple[HookCommand, ...]
    warnings: tuple[str, ...]
    code: tuple[Path, ...]  # The files that hold shell lines, and the scripts that those name.
    watched: tuple[Path, ...]


@dataclass(frozen=True)
class Template:
    parts: tuple[str | Program, ...]
    body: str
    around: ClaudeEnv

    @property
    def programs(self) -> list[Program]:
        return [part for part in self.parts if isinstance(part, Program)]

    def __str__(self) -> str:
        return " · ".join(map(str, self.programs)) or "a prompt"

    async def run(self, request: Request) -> ProcessResult:
        pieces = []
        for part in self.parts:
            if isinstance(part, str):
                pieces.append(_ARGUMENT.sub(lambda place: _argument(place, request), part))
                continue
            given = request._replace(env={**self.around.literals, "ARGUMENTS": request.text}, input=[])
            words = (part.shell, "-c", part.line, "hook", *request.input)
            done = await run_cold(replace(part, command=words), given, self.around.project)
            if done.exit_code != 0:
                return done
            pieces.append(done.stdout.strip())
        # A price such as $100 looks like a place, but takes nothing.
        if request.text and all(
            _argument(each, request) == each[0] for each in _ARGUMENT.finditer(self.body)
        ):
            pieces.append(f"\n\nARGUMENTS: {request.text}")
        return ProcessResult(0, "".join(pieces))


def _argument(place: re.Match[str], request: Request) -> str:
    if not (number := place[1] or place[2]):
        return request.text
    return str(request.input[int(number)]) if int(number) < len(request.input) else place[0]


def read_commands(
    places: Iterable[Path], around: ClaudeEnv, skills: Iterable[Skill] = ()
) -> MarkdownCommands:
    """A skill with shell lines is a command too, as only a command runs them."""
    names: dict[Path, str] = {}
    commands, warnings, code, watched = [], [], [], []
    for place in places:
        below = sorted(place.rglob("*")) if place.is_dir() else []
        watched += [place, *(path for path in below if path.suffix == ".md" or path.is_dir())]
        for path in below or [place]:
            if path.suffix == ".md" and not path.name.startswith(".") and os.path.lexists(path):
                names[path] = ":".join(
                    path.relative_to(place if below else place.parent).with_suffix("").parts
                )
    skill_names = {skill.path: skill.name for skill in skills}
    for path, name in (names | skill_names).items():
        try:
            if path not in names and not _SHELL.search(read_text(path)):
                continue
            command, template = _read_command(path, name, around)
        except DocumentError as error:
            warnings.append(f"Command not loaded: {error}")
            continue
        commands.append(command)
        code += [each for program in template.programs for each in (path, *program.scripts)]
    return MarkdownCommands(tuple(commands), tuple(warnings), tuple(dict.fromkeys(code)), tuple(watched))


def _read_command(path: Path, name: str, around: ClaudeEnv) -> tuple[HookCommand, Template]:
    front, body = split_front_matter(clean(read_text(path)), path)
    if front.get("hooks"):
        raise DocumentError(path, "hooks: Superagent runs no hooks of a command. Move them to the settings.")
    around = replace(around, variables={**around.variables, "CLAUDE_SKILL_DIR": str(path.parent)})
    body, position = body.strip(), 0
    parts: list[str | Program] = []
    for shell in _SHELL.finditer(body):
        program = around.program(_with_parameters(shell[1] or shell[2] or ""), DEFAULT_TIMEOUT)
        parts += [around.expand_paths(body[position : shell.start()]), program]
        position = shell.end()
    template = Template((*parts, around.expand_paths(body[position:])), body, around)
    description = clean(one_line(str(front.get("description") or body.lstrip("# ").partition("\n")[0])))
    return HookCommand(re.sub(r"\s+", "-", name), description, template, prompt=True), template


def _with_parameters(script: str) -> str:
    """Claude Code pastes what was typed into the script. Here it arrives as parameters, unparsed."""
    quote = ""

    def convert(token: re.Match[str]) -> str:
        nonlocal quote
        if token[0] in "'\"" and quote in ("", token[0]):
            quote = "" if quote else token[0]
        elif token[0].startswith("$") and not (quote == "'" and token[2]):  # That `$1` is awk's.
            number = token[1] or token[2]
            every = "${ARGUMENTS}" if quote else "$@"
            value = f"${{{int(number) + 1}}}" if number else every
            return value if quote == '"' else f'{quote}"{value}"{quote}'
        return token[0]

    return _QUOTED_OR_ARGUMENT.sub(convert, script)
