"""Finds and reads slash commands that are written in Markdown."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from superagent.core.text import clean, one_line
from superagent.documents import DocumentError, read_text, split_front_matter
from superagent.hooks.definitions import HookCommand, Skill
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.templates import Template, has_shell_lines, parse_template


class MarkdownCommands(NamedTuple):
    commands: tuple[HookCommand, ...]
    warnings: tuple[str, ...]
    code: tuple[Path, ...]  # The files that hold shell lines, and the scripts that those name.
    watched: tuple[Path, ...]
    with_hooks: tuple[Path, ...]  # The files that have `hooks` in their front matter.


def read_commands(
    paths: Iterable[Path], claude_env: ClaudeEnv, skills: Iterable[Skill] = ()
) -> MarkdownCommands:
    """Read the commands in these files and folders.

    A skill with shell lines is a command too, as only a command runs them.
    """
    command_names, watched = _find_command_files(paths)
    skill_names = {skill.path: skill.name for skill in skills}
    commands = []
    warnings = []
    code = []
    with_hooks = []
    for path, name in (command_names | skill_names).items():
        try:
            if path not in command_names and not has_shell_lines(read_text(path)):
                continue
            command, template = _read_command(path, name, claude_env)
        except DocumentError as error:
            warnings.append(f"Command not loaded: {error}")
            continue
        commands.append(command)
        if template.file_with_hooks:
            with_hooks.append(path)
        for program in template.programs:
            code += [path, *program.scripts]
    return MarkdownCommands(
        commands=tuple(commands),
        warnings=tuple(warnings),
        code=tuple(dict.fromkeys(code)),
        watched=tuple(watched),
        with_hooks=tuple(with_hooks),
    )


def _find_command_files(roots: Iterable[Path]) -> tuple[dict[Path, str], list[Path]]:
    """Return each command's file with its name, and the paths to watch. `git/push.md` is `git:push`."""
    names = {}
    watched = []
    for root in roots:
        watched.append(root)
        contents = sorted(root.rglob("*")) if root.is_dir() else []
        if not contents and _is_command_file(root):
            names[root] = root.stem
        for path in contents:
            if path.suffix == ".md" or path.is_dir():
                watched.append(path)
            if _is_command_file(path):
                names[path] = ":".join(path.relative_to(root).with_suffix("").parts)
    return names, watched


def _is_command_file(path: Path) -> bool:
    return path.suffix == ".md" and not path.name.startswith(".") and os.path.lexists(path)


def _read_command(path: Path, name: str, claude_env: ClaudeEnv) -> tuple[HookCommand, Template]:
    front_matter, body = split_front_matter(clean(read_text(path)), path, ("description", "hooks"))
    body = body.strip()
    variables = {**claude_env.variables, "CLAUDE_SKILL_DIR": str(path.parent)}
    template = parse_template(body, replace(claude_env, variables=variables))
    if front_matter.get("hooks"):
        template = replace(template, file_with_hooks=path)
    first_line = body.lstrip("# ").partition("\n")[0]
    description = str(front_matter.get("description") or first_line)
    command = HookCommand(
        name=re.sub(r"\s+", "-", name),
        description=clean(one_line(description)),
        action=template,
        prompt=True,
        attachable=template.written_text,
    )
    return command, template
