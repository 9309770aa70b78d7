"""Turns this run's flags into the service file that `superagent cron service` prints."""

from typing import Any

from superagent.cli.options import Options
from superagent.core.console import Note
from superagent.core.project import Project
from superagent.daemon.service import Service, launchd_plist, model_flags, systemd_unit
from superagent.export.program import own_command
from superagent.model.providers import choose_model
from superagent.permissions.rules import parse_rule
from superagent.settings import Settings
from superagent.ui.plain import PlainConsole

_NOT_PASSED_ON = ("cwd", "provider", "model", "base_url", "api", "resume", "resume_latest")


def service_file(options: Options, run_options: dict[str, Any], *, is_launchd: bool) -> str:
    """Return a service that runs `cron run` with these global options and these options of its own."""
    project = options.project()
    for rule in (*options.allow, *options.deny):
        parse_rule(rule)  # The service would fail at every start, and out of sight.
    passed_on = {name: value for name, value in vars(options).items() if name not in _NOT_PASSED_ON}
    argv = [
        *own_command(),
        f"--cwd={project.root}",
        *_resolved_model_flags(project, options),
        *_as_flags(passed_on),
        "cron",
        "run",
        *_as_flags(run_options),
    ]
    service = Service(project, argv)
    if service.secret_variables:
        how = "`launchctl setenv`" if is_launchd else "an EnvironmentFile= that only you can read"
        names = " and ".join(service.secret_variables)
        advice = f"The service file leaves out {names}, because of the login in it. Set it with {how}."
        PlainConsole().show(Note(advice, "warning"))
    if is_launchd:
        return launchd_plist(service)
    return systemd_unit(service)


def _resolved_model_flags(project: Project, options: Options) -> list[str]:
    """Name the model as it resolves now, because the service does not get this shell's variables."""
    settings = Settings.of(project)
    model = choose_model(settings, options.provider, options.model, options.base_url, api=options.api)
    if model is None:
        return []
    shell_values = [value.strip() for value in project.env.values()]
    if model.api_key and model.api_key in shell_values:
        advice = (
            f'The service does not get the key in this shell. Store it under "apiKeys" in {settings.path}.'
        )
        PlainConsole().show(Note(advice, "warning"))
    return model_flags(model)


def _as_flags(values: dict[str, Any]) -> list[str]:
    flags = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, tuple):
            flags.extend(f"{flag}={item}" for item in value if item)
        elif value:
            flags.append(f"{flag}={value}")
    return flags
