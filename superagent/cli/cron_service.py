"""Turns this run's flags into the service file that `superagent cron service` prints."""

import os
import sys
from typing import Any

from superagent.cli.options import Options
from superagent.core.console import Note
from superagent.daemon.service import Service, launchd_plist, model_flags, systemd_unit
from superagent.model.providers import choose_model
from superagent.permissions.rules import parse_rule
from superagent.settings import Settings
from superagent.ui.plain import PlainConsole

_NOT_PASSED_ON = ("cwd", "provider", "model", "base_url", "resume", "resume_latest")


def service_file(options: Options, run_options: dict[str, Any], *, is_launchd: bool) -> str:
    project = options.project()
    for rule in (*options.allow, *options.deny):
        parse_rule(rule)  # The service would fail at every start, and out of sight.
    argv = [
        *_program(),
        f"--cwd={project.root}",
        *_global_flags(options),
        "cron",
        "run",
        *_flags(run_options),
    ]
    return (launchd_plist if is_launchd else systemd_unit)(Service(project, argv))


def _program() -> list[str]:
    is_module = sys.argv[0].endswith(".py")
    return [sys.executable, "-P", "-m", "superagent"] if is_module else [os.path.abspath(sys.argv[0])]


def _global_flags(options: Options) -> list[str]:
    """The model is named as it resolves now, because the service does not get this shell's variables."""
    settings = Settings.of(options.project())
    model = choose_model(settings, options.provider, options.model, options.base_url)
    if model and model.api_key and model.api_key in map(str.strip, os.environ.values()):
        advice = (
            f'The service does not get the key in this shell. Store it under "apiKeys" in {settings.path}.'
        )
        PlainConsole().show(Note(advice, "warning"))
    others = {name: value for name, value in vars(options).items() if name not in _NOT_PASSED_ON}
    return [*(model_flags(model) if model else []), *_flags(others)]


def _flags(values: dict[str, Any]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}{'' if each is True else f'={each}'}"
        for name, value in values.items()
        for each in (value if isinstance(value, tuple) else [value])
        if each
    ]
