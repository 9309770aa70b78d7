"""The flags that may stand before any subcommand."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import click

from superagent.core.errors import ConfigError
from superagent.core.project import Project, find_project

if TYPE_CHECKING:
    from superagent.app import Config


@dataclass(frozen=True)
class Options:
    cwd: str | None
    provider: str | None
    model: str | None
    base_url: str | None
    permission_mode: str | None
    allow: tuple[str, ...]
    deny: tuple[str, ...]
    max_steps: int
    resume: str | None
    resume_latest: bool
    activate: tuple[str, ...]
    no_hooks: bool
    strict_hooks: bool
    hooks: str | None
    system_one: str | None

    def project(self) -> Project:
        return find_project(self.cwd)

    def config(self) -> Config:
        from superagent.app import Config

        flags = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "cwd"}
        return Config(self.project(), **flags)


def _only_mapping(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
    """Click would keep the last one, and the guards of the first would be gone."""
    if len(given) > 1:
        raise ConfigError("--hooks is given more than once. Put all the events in one mapping or file.")
    return given[0] if given else None


def global_options() -> list[click.Parameter]:
    option = click.Option
    return [
        option(["--cwd"], metavar="DIR", help="The project's folder."),
        option(
            ["--provider"],
            metavar="NAME",
            help="openai, anthropic, gemini, deepseek, openrouter, ollama or llamacpp.",
        ),
        option(["--model"], metavar="NAME", help="The model's name."),
        option(["--base-url"], metavar="URL", help="Any server that speaks Chat Completions."),
        option(
            ["--permission-mode"],
            type=click.Choice(["default", "acceptEdits", "plan", "bypass"]),
            help="Which tool calls ask first.",
        ),
        option(["--allow"], metavar="RULE", multiple=True, help="Never ask for this, such as 'bash(git *)'."),
        option(
            ["--deny"], metavar="RULE", multiple=True, help="Never run this, such as 'file_edit(src/**)'."
        ),
        option(
            ["--max-steps"],
            metavar="N",
            type=click.IntRange(min=1),
            default=100,
            help="Model requests in one turn (100).",
        ),
        option(["--resume"], metavar="ID", help="Go on with a stored conversation."),
        option(
            ["--continue", "resume_latest"],
            is_flag=True,
            help="Go on with the project's latest conversation.",
        ),
        option(
            ["--activate"], metavar="NAME", multiple=True, help="Activate a hook, or all, for this run only."
        ),
        option(["--no-hooks"], is_flag=True, help="Start without any hook."),
        option(["--strict-hooks"], is_flag=True, help="Gates of other agents' formats fail closed too."),
        option(
            ["--hooks"],
            metavar="MAPPING",
            multiple=True,
            callback=_only_mapping,
            help="More hooks in cecli's format, as JSON, YAML or a path.",
        ),
        option(["--system-one"], metavar="URL", help="The System One endpoint for Python hooks."),
    ]
