"""The `/ih` subcommands, in the order that help shows them."""

from superagent.commands.lazy_group import LazyGroup

_COMMANDS_BY_MODULE = {
    "writing": ("init", "dev", "call"),
    "rules": ("rule",),
    "activating": ("active", "activate", "deactivate"),
    "configuring": ("config",),
    "inspecting": ("list", "view"),
    "debugging": ("check", "test", "log", "replay"),
    "backtesting": ("backtest",),
    "sharing": ("share", "sync", "add", "outdated", "update", "remove"),
    "exporting": ("export", "fire"),
}


def _modules_by_command() -> dict[str, str]:
    modules = {}
    for module, commands in _COMMANDS_BY_MODULE.items():
        for command in commands:
            modules[command] = f"superagent.commands.ih.{module}"
    return modules


ih = LazyGroup(
    "ih",
    _modules_by_command(),
    help="Make, test, activate and share hooks. None of this needs a model.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
