"""The flags that may stand before any subcommand."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.project import Project, find_project

if TYPE_CHECKING:
    from superagent.app import Config


@frozen
class Options:
    """The values of the global flags."""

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
    api: str | None = None
    effort: str | None = None
    max_cost: float | None = None
    append_system_prompt: str | None = None
    add_dir: tuple[str, ...] = ()  # Real paths.

    def project(self) -> Project:
        return find_project(self.cwd)

    def config(self) -> Config:
        from superagent.app import Config

        flags = asdict(self)
        del flags["cwd"]
        return Config(self.project(), **flags)


def enable_debug() -> None:
    """Show the traceback of a crash, in this process and in those that it starts."""
    from superagent.system.crash_log import DEBUG_VARIABLE

    os.environ[DEBUG_VARIABLE] = "1"


def _on_debug(context: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        enable_debug()


def _refuse_repeat(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
    # Click would keep the last one, and the guards of the first would be gone.
    if len(given) > 1:
        raise ConfigError("--hooks is given more than once. Put all the events in one mapping or file.")
    if not given:
        return None
    return given[0]


def _parse_dollars(context: click.Context, option: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    with suppress(ValueError):
        amount = float(given.strip().removeprefix("$"))
        if 0 < amount < float("inf"):
            return amount
    raise click.BadParameter(f"{given!r} is not an amount of dollars above 0, such as 2.50.")


def _real_folders(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    folders = []
    for name in given:
        folder = os.path.expanduser(name)
        if not os.path.isdir(folder):
            raise click.BadParameter(f"{name!r} is not a folder.")
        folders.append(os.path.realpath(folder))
    return tuple(folders)


def global_options() -> list[click.Parameter]:
    """Return the flags that may stand before any subcommand."""
    return [
        click.Option(["--cwd"], metavar="DIR", help="The project's folder."),
        click.Option(
            ["--add-dir"],
            metavar="DIR",
            multiple=True,
            callback=_real_folders,
            help="Let the file tools work in this folder as they do in the project.",
        ),
        click.Option(["--append-system-prompt"], metavar="TEXT", help="Add this to the system prompt."),
        click.Option(
            ["--provider"],
            metavar="NAME",
            help="openai, anthropic, gemini, deepseek, openrouter, ollama or llamacpp.",
        ),
        click.Option(["--model"], metavar="NAME", help="The model's name."),
        click.Option(["--base-url"], metavar="URL", help="Another server's address."),
        click.Option(
            ["--api"],
            type=click.Choice(["chat", "responses", "messages"]),
            help="The server's protocol.",
        ),
        click.Option(
            ["--effort"],
            metavar="LEVEL",
            type=click.Choice(
                ["none", "minimal", "low", "medium", "high", "xhigh", "max"], case_sensitive=False
            ),
            help="How hard the model thinks: none, minimal, low, medium, high, xhigh or max.",
        ),
        click.Option(
            ["--max-cost"],
            metavar="USD",
            callback=_parse_dollars,
            help="End a turn, loop or job's run that costs more than this.",
        ),
        click.Option(
            ["--permission-mode"],
            type=click.Choice(["default", "acceptEdits", "auto", "plan", "bypass"]),
            help="Which tool calls ask first.",
        ),
        click.Option(
            ["--allow"], metavar="RULE", multiple=True, help="Never ask for this, such as 'bash(git *)'."
        ),
        click.Option(
            ["--deny"], metavar="RULE", multiple=True, help="Never run this, such as 'file_edit(src/**)'."
        ),
        click.Option(
            ["--max-steps"],
            metavar="N",
            type=click.IntRange(min=1),
            default=100,
            help="Model requests in one turn (100).",
        ),
        click.Option(["--resume"], metavar="ID", help="Go on with a stored conversation."),
        click.Option(
            ["--continue", "resume_latest"],
            is_flag=True,
            help="Go on with the project's latest conversation.",
        ),
        click.Option(
            ["--activate"], metavar="NAME", multiple=True, help="Activate a hook, or all, for this run only."
        ),
        click.Option(["--no-hooks"], is_flag=True, help="Start without any hook."),
        click.Option(
            ["--strict-hooks"], is_flag=True, help="Gates of other agents' formats fail closed too."
        ),
        click.Option(
            ["--hooks"],
            metavar="MAPPING",
            multiple=True,
            callback=_refuse_repeat,
            help="More hooks in cecli's format, as JSON, YAML or a path.",
        ),
        click.Option(["--system-one"], metavar="URL", help="The System One endpoint for Python hooks."),
        click.Option(
            ["--debug"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_on_debug,
            help="Print the traceback if Superagent crashes.",
        ),
    ]
