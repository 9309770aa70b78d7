"""The hooks that `ih check` and `ih test` are pointed at: the project's, or those in any folder."""

from collections.abc import Mapping
from pathlib import Path

from superagent.authoring.listing import HookStatus, missing_docs
from superagent.core.errors import ConfigError
from superagent.hooks.definitions import Source
from superagent.hooks.formats import agents_yaml, native
from superagent.hooks.formats.claude import plugins
from superagent.hooks.hub import HookHub

OUTSIDE = "outside the project's hooks"


def statuses_of_folders(
    hub: HookHub, statuses: list[HookStatus], folders: Mapping[str, Path]
) -> list[HookStatus]:
    """Return a status for each named hook folder. One that the project has keeps its own."""
    by_path = {status.source.path.resolve(): status for status in statuses if status.source}
    selected = []
    for name, folder in folders.items():
        selected.append(by_path.get(folder.resolve()) or _load_outside_hook(hub, name, folder))
    return selected


def _load_outside_hook(hub: HookHub, name: str, folder: Path) -> HookStatus:
    if plugins.is_plugin(folder):
        source = Source(name, folder, plugins, strict=hub.flags.strict_hooks)
    elif agents_yaml.is_package(folder):
        source = Source(name, folder, agents_yaml, strict=hub.flags.strict_hooks)
    else:
        source = Source(name, folder, native)
    try:
        hook = source.format.load(source, hub.project)
    except ConfigError as error:
        return HookStatus(name, state=OUTSIDE, source=source, problem=str(error))
    warnings = (*hook.warnings, *missing_docs(source))
    return HookStatus(name, state=OUTSIDE, source=source, hook=hook, warnings=warnings)
