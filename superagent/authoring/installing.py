"""Installs the dependencies of hooks that are already in the project, for `sync` and for activation."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.dependencies import describe_steps, install_dependencies
from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.authoring.packages.needs import Lack, Need, install_needs, own_folder
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub
from superagent.system.storage import locked


class PendingInstall(NamedTuple):
    hook: Hook
    folder: Path
    needs: list[Need]

    def describe(self) -> str:
        """Say why the hook needs an install, and what that would run."""
        details = [need.reason for need in self.needs if need.lack in (Lack.BROKEN, Lack.OUTDATED)]
        details += describe_steps([need.step for need in self.needs], self.folder)
        return "\n".join([self.hook.name, *(f"    {detail}" for detail in details)])


def pending_installs(hooks: Iterable[Hook]) -> list[PendingInstall]:
    """Return what these hooks lack. Raises ConfigError for a broken dependency file."""
    pending = []
    for hook in hooks:
        folder = own_folder(hook)
        if folder is None:
            continue
        needs = install_needs(folder)
        if needs:
            pending.append(PendingInstall(hook, folder, needs))
    return pending


async def install_pending(hub: HookHub, pending: Sequence[PendingInstall]) -> None:
    """Carry out installs that the user has agreed to. No hook is switched on or off."""
    with locked(hub.project.state_folder / "install.lock"):
        for install in pending:
            name = install.hook.name
            was_accepted = name in hub.activated and name in hub.active and not hub.states[name].problem
            await install_dependencies(install.folder, install.hook.confined_to, hub.project, hub.console)
            if was_accepted and _runs_an_installed_script(install):
                hub.activate([name])  # The new script is no change to the hook.
    hub.refresh()


def _runs_an_installed_script(install: PendingInstall) -> bool:
    package_folders = (install.folder / NODE_MODULES, install.folder / VENV)
    for script in install.hook.scripts:
        if any(script.is_relative_to(folder) for folder in package_folders):
            return True
    return False
