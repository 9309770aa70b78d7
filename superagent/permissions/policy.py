"""Decides whether a tool call runs, needs the user's approval, or is refused."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.core.secrets import store_path
from superagent.core.text import JsonObject
from superagent.core.tool import Access, Tool
from superagent.core.tool_table import MCP_PREFIX, UNSANDBOXED
from superagent.permissions.command_patterns import missing_patterns, runs_any_code
from superagent.permissions.mistakes import misplaced_rules, rule_mistake
from superagent.permissions.modes import Mode
from superagent.permissions.path_patterns import (
    fold_path,
    is_within,
    path_covered,
    path_touches,
    pattern_for,
    real_path,
)
from superagent.permissions.protected import protected_place
from superagent.permissions.rules import (
    Rule,
    all_strings_match,
    named_path,
    names_mcp_tool,
    parse_rule,
    shell_line,
)
from superagent.permissions.stored_rules import read_rules, store_rules
from superagent.settings import Settings
from superagent.system.storage import stamp


@frozen
class PermissionDecision:
    outcome: Literal["allow", "ask", "deny"]
    reason: str
    firm: bool = False  # A hook's `allow` may not skip the question.
    rules: tuple[Rule, ...] = ()  # Granting these allows the call.
    sandboxed: bool = False  # It is allowed only inside the sandbox.


_ALLOWED = PermissionDecision("allow", "The permission mode and rules allow it.")
_SANDBOXED = PermissionDecision("allow", "It runs in the sandbox.", sandboxed=True)


class Permissions:
    """The mode and the rules of one session.

    `protected`, `extra_deny` and `readable` are functions because their results change as hooks load. They
    give more protected paths, more deny rules, and folders outside the project that may be read.
    `warn` is told once of each mistake in the rules.
    `added_folders` are real paths that count as the project.
    """

    def __init__(
        self,
        project: Project,
        settings: Settings,
        mode: Mode,
        allow: Sequence[str],
        deny: Sequence[str],
        protected: Callable[[], Iterable[Path]] = lambda: (),
        extra_deny: Callable[[], Iterable[Rule]] = lambda: (),
        readable: Callable[[], Iterable[Path]] = lambda: (),
        warn: Callable[[str], None] = lambda text: None,
        added_folders: Sequence[str] = (),
    ) -> None:
        self.mode = mode
        self.added_folders = added_folders
        self._project = project
        self._settings = settings
        self._protected = protected
        self._extra_deny = extra_deny
        self._readable = readable
        self._warn = warn
        self._warned: set[str] = set()
        self._settings_stamp = stamp(settings.path)
        self._allow = [parse_rule(text) for text in allow] + read_rules(settings, project, "allow")
        self._deny = [parse_rule(text) for text in deny] + read_rules(settings, project, "deny")
        self._allow_for_conversation: list[Rule] = []
        # These hold API keys, and the hooks' secrets.
        self._key_files = [
            fold_path(os.path.realpath(path)) for path in (settings.path, store_path(project.settings_folder))
        ]

    @property
    def allow(self) -> tuple[Rule, ...]:
        return (*self._allow, *self._allow_for_conversation)

    @property
    def deny(self) -> tuple[Rule, ...]:
        return (*self._deny, *self._extra_deny())

    def take_new_deny_rules(self) -> None:
        """Add the deny rules that were stored since the start. Nothing is loosened until a restart."""
        current = stamp(self._settings.path)
        _add_new(self._deny, read_rules(self._settings, self._project, "deny"))
        self._settings_stamp = current
        for warning in self._mistakes():
            if warning not in self._warned:
                self._warned.add(warning)
                self._warn(warning)

    def _mistakes(self) -> list[str]:
        warnings = misplaced_rules(self._settings)
        for rule in self._deny:
            mistake = rule_mistake(rule)
            if mistake:
                warnings.append(f"The deny rule {rule} {mistake}")
        return warnings

    def judge(
        self, tool: Tool, args: JsonObject, hooks_guard_reads: Callable[[], bool] = lambda: False
    ) -> PermissionDecision:
        """Decide about a call. The first step below that applies gives the decision."""
        if stamp(self._settings.path) != self._settings_stamp:
            try:
                self.take_new_deny_rules()
            except ConfigError as error:
                return PermissionDecision("deny", f"The deny rules cannot be read. {error}", firm=True)
        for rule in self.deny:
            if rule.touches(tool, args, self._project):
                return PermissionDecision("deny", f"The deny rule {rule} forbids this call.", firm=True)
        leaves_sandbox = self.mode == Mode.AUTO and bool(tool.shell_argument) and bool(args.get(UNSANDBOXED))
        if leaves_sandbox:
            return self._judge_unsandboxed(tool, args)
        if self.mode == Mode.AUTO and tool.shell_argument and tool.access is Access.EXECUTE:
            return _SANDBOXED
        if self.mode == Mode.PLAN and tool.access is not Access.READ:
            if self.is_reading_line(tool, args, hooks_guard_reads):
                return _ALLOWED
            reason = f"Plan mode allows only read-only tools, and {tool.name} is not one."
            if tool.shell_argument:
                reason = "Plan mode allows only read-only tools, and commands known to only read the project."
            return PermissionDecision("deny", reason)
        if self.mode == Mode.BYPASS:
            return _ALLOWED

        patterns = [rule.pattern for rule in self.allow if rule.names(tool)]
        if tool.path_argument:
            decision = self._judge_special_path(tool, args, patterns)
            if decision is not None:
                return decision

        warning = tool.confirm(args) if tool.confirm else ""
        if not warning and not self._mode_asks_about(tool):
            return _ALLOWED
        missing = self._missing_patterns(tool, args, patterns)
        if not missing or self.is_reading_line(tool, args, hooks_guard_reads):
            return _ALLOWED
        if tool.shell_argument and any(runs_any_code(pattern) for pattern in missing):
            missing = []
        rules = tuple(Rule(tool.name, pattern) for pattern in missing)
        if warning:
            return PermissionDecision("ask", warning, firm=True, rules=rules)
        return PermissionDecision("ask", f"{tool.name} needs approval.", rules=rules)

    def _judge_unsandboxed(self, tool: Tool, args: JsonObject) -> PermissionDecision:
        """Only rules that were written for this question answer it."""
        for rule in self.deny:
            if rule.tool.lower() == UNSANDBOXED and rule.pattern_touches(tool, args, self._project):
                return PermissionDecision("deny", f"The deny rule {rule} forbids this call.", firm=True)
        patterns = [rule.pattern for rule in self.allow if rule.tool.lower() == UNSANDBOXED]
        missing = self._missing_patterns(tool, args, patterns)
        if not missing:
            return _ALLOWED
        if any(runs_any_code(pattern) for pattern in missing):
            missing = []
        rules = tuple(Rule(UNSANDBOXED, pattern) for pattern in missing)
        return PermissionDecision("ask", "This would run outside the sandbox.", firm=True, rules=rules)

    def readable_folders(self) -> list[Path]:
        """Return the folders outside the project that may be read without a question."""
        return list(self._readable())

    def is_reading_line(self, tool: Tool, args: JsonObject, hooks_guard_reads: Callable[[], bool]) -> bool:
        """Return whether the call is a shell line that provably only reads inside the project."""
        if not tool.shell_argument or args.get("background"):
            return False
        from superagent.permissions.read_only import reads_inside_project

        return reads_inside_project(shell_line(tool, args), self._project, self.deny, hooks_guard_reads)

    def _mode_asks_about(self, tool: Tool) -> bool:
        if tool.access is Access.EDIT:
            return self.mode not in (Mode.ACCEPT_EDITS, Mode.AUTO)
        return tool.access is Access.EXECUTE

    def _judge_special_path(
        self, tool: Tool, args: JsonObject, patterns: list[str]
    ) -> PermissionDecision | None:
        """Decide about a path that is protected or outside the project. Return None for any other path."""
        project = self._project
        named = named_path(tool, args)
        real = real_path(named, project)
        place = self._protected_place(tool, named, real)
        if place:
            problem = "a protected path"
        elif self._is_work_folder(real) or self._may_read_outside(tool, real):
            return None
        else:
            problem = "outside the project"

        # Only a pattern that names the path allows it. A bare rule does not.
        path = Path(real)
        for pattern in patterns:
            if pattern and path_covered(pattern, path, project, named_within=place):
                return _ALLOWED
        rule = Rule(tool.name, pattern_for(path, project))
        return PermissionDecision("ask", f"{project.display(path)} is {problem}.", firm=True, rules=(rule,))

    def _is_work_folder(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in (str(self._project.root), *self.added_folders))

    def _protected_place(self, tool: Tool, named: str, real: str) -> str:
        if tool.access is not Access.READ:
            return protected_place(named, self._project, self._protected())
        if fold_path(real) in self._key_files:  # The only files that are protected from reading.
            return real
        return ""

    def _may_read_outside(self, tool: Tool, path: str) -> bool:
        if tool.access is not Access.READ:
            return False
        return any(is_within(path, os.path.realpath(folder)) for folder in self._readable())

    def _missing_patterns(self, tool: Tool, args: JsonObject, patterns: list[str]) -> list[str]:
        """Return what must be added to `patterns` to allow the call. "" stands for the bare rule."""
        if "" in patterns:
            return []
        if tool.shell_argument:
            return missing_patterns(patterns, shell_line(tool, args))
        if tool.path_argument:
            path = self._project.resolve(named_path(tool, args))
            if any(path_covered(pattern, path, self._project) for pattern in patterns):
                return []
            return [_path_pattern_to_offer(path, self._project)]
        if all_strings_match(args, patterns):
            return []
        return [""]

    def hides(self, tool: Tool) -> bool:
        """Return whether every call would be denied, so that the model need not hear of the tool."""
        return any(not rule.pattern and rule.names(tool) for rule in self.deny)

    def hides_file(self, path: Path) -> bool:
        """Return whether searches and diffs must leave this file's content out."""
        if fold_path(str(path)) in self._key_files:
            return True
        for rule in self.deny:
            if rule.tool.lower() != "read_file":
                continue
            if not rule.pattern or path_touches(rule.pattern, str(path), self._project):
                return True
        return False

    def grant(self, rules: Iterable[Rule], *, always: bool) -> None:
        """Add allow rules. If the settings cannot be written this raises, but they hold for this run."""
        granted = list(rules)
        if always:
            _add_new(self._allow, granted)
            store_rules(self._settings, self._project, "allow", granted)
        else:
            _add_new(self._allow_for_conversation, granted)

    def forget_conversation(self) -> None:
        """Drop the rules that were granted for this conversation only."""
        self._allow_for_conversation.clear()

    def unknown_tools(self, names: Iterable[str], *, servers_known: bool = True) -> list[str]:
        """Return a warning for each rule that names none of these tools. MCP servers list theirs late."""
        known = [*names, UNSANDBOXED]
        lower_case = {name.lower() for name in known}
        warnings = []
        for kind, rules in (("allow", self._allow), ("deny", self._deny)):
            for rule in rules:
                written = rule.tool.lower()
                if written.startswith(MCP_PREFIX) and not servers_known:
                    continue
                if written.startswith(MCP_PREFIX) and any(
                    names_mcp_tool(written, name) for name in lower_case
                ):
                    continue
                if written not in lower_case:
                    hint = did_you_mean(rule.tool, known)
                    warnings.append(f"The {kind} rule {rule} names no known tool, so it does nothing.{hint}")
        return warnings


def _add_new(rules: list[Rule], more: Iterable[Rule]) -> None:
    for rule in more:
        if rule not in rules:
            rules.append(rule)


def _path_pattern_to_offer(path: Path, project: Project) -> str:
    """Offer the whole folder for a file in a subfolder of the project, and otherwise the file alone."""
    pattern = pattern_for(path, project)
    if project.root not in path.parent.parents:
        return pattern
    folder = pattern.rstrip("/").rpartition("/")[0]
    return f"{folder}/**"
