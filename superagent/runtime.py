"""One project's hooks and permissions, wired the same way for every entry point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from superagent.core.console import Note
from superagent.core.errors import ConfigError
from superagent.hooks.config.protecting import protect_secrets
from superagent.hooks.flags import NO_FLAGS, HookFlags
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.catalog import Catalog, HookFilter
from superagent.hooks.naming import Offers, ReservedNames
from superagent.permissions.modes import Mode
from superagent.settings import SECTION, Settings

# `ih fire` starts on every tool call of another agent, and needs no permissions or pipeline.
if TYPE_CHECKING:
    from superagent.core.console import Console
    from superagent.core.host import Host
    from superagent.core.project import Project
    from superagent.core.tool import Tool
    from superagent.hooks.engine.selection import Selector
    from superagent.hooks.moved_project import Move
    from superagent.hooks.runners import Runners
    from superagent.permissions.approval import Approver
    from superagent.permissions.policy import Permissions
    from superagent.pipeline import Pipeline


class PermissionFlags(NamedTuple):
    mode: str | None = None
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    added_folders: Sequence[str] = ()


class Runtime:
    """Its folder and environment come from `project`, and nothing from the process.

    Without `permission_flags` it can only fire events: the agent above it runs the tools.
    """

    def __init__(
        self,
        project: Project,
        console: Console,
        hook_flags: HookFlags = NO_FLAGS,
        permission_flags: PermissionFlags | None = None,
        *,
        hook_filter: HookFilter | None = None,
        reserved: ReservedNames | None = None,
        attended: bool = False,
        runners: Runners | None = None,
    ) -> None:
        self.project = project
        self.console = console
        self.settings = Settings.of(project)
        catalog = Catalog(project, self.settings, hook_flags, hook_filter)
        self.hooks = HookHub(
            catalog, console, reserved or ReservedNames(), attended=attended, runners=runners
        )
        self._approver: Approver | None = None
        if permission_flags is not None:
            self._approver = self._make_approver(permission_flags)
            self.hooks.all_deny_rules = lambda: self.permissions.deny
        self.moves: list[Move] | None = None  # Where the project seems to have been. None until `refresh`.
        self._asks_about_moves = attended and console.interactive
        self._hook_tools: list[Tool] = []
        self._tools_made_from: Offers | None = None

    @property
    def approver(self) -> Approver:
        assert self._approver, "This runtime was opened without permissions."
        return self._approver

    @property
    def permissions(self) -> Permissions:
        return self.approver.permissions

    def refresh(self, *, user_present: bool = True) -> None:
        """Read the hooks and the deny rules again. No hook's code runs.

        A changed hook is accepted only when the user is present, and so could have made the change.
        """
        self.hooks.refresh(user_present=user_present)
        protect_secrets(self.hooks)
        if self._approver:
            self.permissions.take_new_deny_rules()
            if self.moves is None:
                self._report_moves()

    def _report_moves(self) -> None:
        from superagent.hooks.moved_project import find_moves

        inactive_hooks = self.hooks.sources.keys() - self.hooks.activated
        self.moves = find_moves(self.project, self.settings, inactive_hooks)
        for move in self.moves:
            self._warn(move.describe())
        if self.moves and not self._asks_about_moves:
            self._warn(
                "To carry it over or dismiss this, start `superagent` in a terminal. "
                f"Or change the old path to {self.project.root} in {self.settings.path}."
            )

    def _warn(self, text: str) -> None:
        self.console.show(Note(text, "warning"))

    def hook_tools(self) -> list[Tool]:
        """Return the tools of the active hooks."""
        from superagent.hooks.calls import hook_tool

        offers = self.hooks.offers
        if offers is not self._tools_made_from:
            self._hook_tools = [hook_tool(self.hooks, named) for named in offers.tools]
            self._tools_made_from = offers
        return self._hook_tools

    def make_pipeline(self, host: Host, selector: Selector | None = None) -> Pipeline:
        """Return a pipeline for one agent's calls. A sub-agent brings its own `selector`."""
        from superagent.pipeline import Pipeline

        return Pipeline(self.hooks, self.approver, host, selector)

    async def close(self) -> None:
        await self.hooks.close()

    def _make_approver(self, flags: PermissionFlags) -> Approver:
        from superagent.permissions.approval import Approver
        from superagent.permissions.policy import Permissions
        from superagent.tools.long_output import output_folder

        permissions = Permissions(
            self.project,
            self.settings,
            mode=self._permission_mode(flags.mode),
            allow=flags.allow,
            deny=flags.deny,
            protected=self.hooks.protected_paths,
            extra_deny=lambda: self.hooks.deny_rules,
            readable=lambda: [*self.hooks.skill_folders(), output_folder(self.project)],
            warn=self._warn,
            added_folders=flags.added_folders,
        )
        return Approver(permissions, self.console)

    def _permission_mode(self, flag: str | None) -> Mode:
        mode = flag or self.settings.get("permissionMode", str) or Mode.DEFAULT
        if mode not in tuple(Mode):
            modes = ", ".join(Mode)
            raise ConfigError(f'{self.settings.path}: "{SECTION}.permissionMode" must be one of {modes}.')
        return Mode(mode)
