"""The `/ih` subcommands, in the order that help shows them."""

from superagent.commands.lazy_group import LazyGroup

_MODULES = {
    "writing": ("init", "dev", "call"),
    "activating": ("active", "activate", "deactivate"),
    "inspecting": ("list", "view"),
    "debugging": ("check", "test", "log", "replay"),
    "sharing": ("add", "update", "remove", "sync"),
    "exporting": ("export", "fire"),
}

ih = LazyGroup(
    "ih",
    {name: f"superagent.commands.ih.{module}" for module, names in _MODULES.items() for name in names},
    help="Make, test, activate and share hooks. None of this needs a model.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
