"""Decides whether a tool call runs, needs the user's approval, or is refused."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.project import Project
from superagent.core.text import JsonObject, strings_in
from superagent.core.tool import Access, Tool
from superagent.documents import DocumentError
from superagent.permissions.command_patterns import matches, missing_patterns
from superagent.permissions.modes import Mode
from superagent.permissions.path_patterns import is_within, path_covered, path_touches, pattern_for, real_path
from superagent.permissions.protected import protected_place
from superagent.permissions.rules import Rule, named_path, parse_rule, shell_line
from superagent.settings import SECTION, Settings


@dataclass(frozen=True)
class PermissionDecision:
    outcome: Literal["allow", "ask", "deny"]
    reason: str
    firm: bool = False  # A hook's `allow` may not skip the question.
    rules: tuple[Rule, ...] = ()  # Granting these allows the call.


_ALLOWED = PermissionDecision("allow", "The permission mode and rules allow it.")


class Permissions:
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
    ) -> None:
        self.mode = mode
        self._project, self._settings = project, settings
        self._protected, self._extra_deny, self._readable = protected, extra_deny, readable
        self._allow = [*map(parse_rule, allow), *_stored_rules(settings, project, "allow")]
        self._deny = [*map(parse_rule, deny), *_stored_rules(settings, project, "deny")]
        self._for_conversation: list[Rule] = []
        self._key_file = os.path.realpath(settings.path)

    def take_new_deny_rules(self) -> None:
        """A daemon runs for weeks, and must heed a new deny rule. Nothing is loosened until a restart."""
        self._deny += [
            rule for rule in _stored_rules(self._settings, self._project, "deny") if rule not in self._deny
        ]

    @property
    def allow(self) -> tuple[Rule, ...]:
        return (*self._allow, *self._for_conversation)

    @property
    def deny(self) -> tuple[Rule, ...]:
        return (*self._deny, *self._extra_deny())

    def judge(self, tool: Tool, args: JsonObject) -> PermissionDecision:
        for rule in self.deny:
            if rule.touches(tool, args, self._project):
                return PermissionDecision("deny", f"The deny rule {rule} forbids this call.")
        if self.mode == Mode.PLAN and tool.access is not Access.READ:
            return PermissionDecision(
                "deny", f"Plan mode allows only read-only tools, and {tool.name} is not one."
            )
        if self.mode == Mode.BYPASS:
            return _ALLOWED
        patterns = [rule.pattern for rule in self.allow if rule.names(tool)]
        if tool.path_argument and (ruling := self._judge_place(tool, args, patterns)):
            return ruling
        reason = tool.confirm(args) if tool.confirm else ""
        if (reason or self._asks(tool)) and (rules := self._missing_rules(tool, args, patterns)):
            return PermissionDecision("ask", reason or f"{tool.name} needs approval.", bool(reason), rules)
        return _ALLOWED

    def _asks(self, tool: Tool) -> bool:
        return tool.access is Access.EXECUTE or (
            tool.access is Access.EDIT and self.mode != Mode.ACCEPT_EDITS
        )

    def _judge_place(self, tool: Tool, args: JsonObject, patterns: list[str]) -> PermissionDecision | None:
        """The ruling for a protected or outside path, which only a pattern that names it can allow."""
        project, named = self._project, named_path(tool, args)
        real = real_path(named, project)
        if tool.access is Access.READ:
            place = self._key_file if real == self._key_file else ""
        else:
            place = protected_place(named, project, self._protected())
        if not place and (is_within(real, str(project.root)) or self._is_readable(tool, real)):
            return None
        path = Path(real)
        if any(path_covered(pattern, path, project, named_within=place) for pattern in patterns if pattern):
            return _ALLOWED
        reason = f"{project.display(path)} is {'a protected path' if place else 'outside the project'}."
        return PermissionDecision(
            "ask", reason, firm=True, rules=(Rule(tool.name, pattern_for(path, project)),)
        )

    def _is_readable(self, tool: Tool, path: str) -> bool:
        folders = self._readable() if tool.access is Access.READ else ()
        return any(is_within(path, os.path.realpath(folder)) for folder in folders)

    def _missing_rules(self, tool: Tool, args: JsonObject, patterns: list[str]) -> tuple[Rule, ...]:
        if "" in patterns:
            return ()
        if tool.shell_argument:
            missing = missing_patterns(patterns, shell_line(tool, args))
        elif tool.path_argument:
            missing = self._missing_path_patterns(patterns, self._project.resolve(named_path(tool, args)))
        else:
            texts = strings_in(args)
            covered = texts and all(any(matches(pattern, text) for pattern in patterns) for text in texts)
            missing = [] if covered else [""]
        return tuple(Rule(tool.name, pattern) for pattern in missing)

    def _missing_path_patterns(self, patterns: list[str], path: Path) -> list[str]:
        project = self._project
        if any(path_covered(pattern, path, project) for pattern in patterns):
            return []
        if project.root not in path.parent.parents:
            return [pattern_for(path, project)]
        return [pattern_for(path, project).rstrip("/").rpartition("/")[0] + "/**"]

    def hides(self, tool: Tool) -> bool:
        """Whether every call would be denied, so that the model need not hear of the tool."""
        return any(not rule.pattern and rule.names(tool) for rule in self.deny)

    def hides_file(self, path: Path) -> bool:
        """Whether searches and diffs must leave this file's content out."""
        return str(path) == self._key_file or any(
            not rule.pattern or path_touches(rule.pattern, str(path), self._project)
            for rule in self.deny
            if rule.tool.lower() == "read_file"
        )

    def grant(self, rules: Iterable[Rule], *, always: bool) -> None:
        """Where the settings file cannot be written this raises, but the rules hold for this run."""
        granted = list(rules)
        held = self._allow if always else self._for_conversation
        held += [rule for rule in granted if rule not in held]
        if not always:
            return
        with self._settings.editing_section() as section:
            projects = _projects(self._settings, section)
            key = next(iter(self._settings.keys_for(projects, self._project.root)), str(self._project.root))
            entry = self._settings.checked(projects.get(key), dict, f"{SECTION}.projects.{key}") or {}
            stored = self._settings.checked(entry.get("allow"), list, f"{SECTION}.projects.{key}.allow") or []
            allow = list(dict.fromkeys([*stored, *map(str, granted)]))
            section["projects"] = projects | {key: entry | {"allow": allow}}

    def forget_conversation(self) -> None:
        self._for_conversation.clear()

    def unknown_tools(self, names: Iterable[str]) -> list[str]:
        known = list(names)
        folded = {name.lower() for name in known}
        return [
            f"The {kind} rule {rule} names no known tool, so it does nothing.{did_you_mean(rule.tool, known)}"
            for kind, rules in (("allow", self._allow), ("deny", self._deny))
            for rule in rules
            if rule.tool.lower() not in folded
        ]


def _projects(settings: Settings, section: JsonObject) -> JsonObject:
    return settings.checked(section.get("projects"), dict, f"{SECTION}.projects") or {}


def _stored_rules(settings: Settings, project: Project, kind: str) -> list[Rule]:
    texts = list(settings.get(kind, list) or [])
    projects = _projects(settings, settings.read().get(SECTION, {}))
    for key in settings.keys_for(projects, project.root):
        entry = settings.checked(projects[key], dict, f"{SECTION}.projects.{key}") or {}
        texts += settings.checked(entry.get(kind), list, f"{SECTION}.projects.{key}.{kind}") or []
    try:
        return [parse_rule(text) for text in texts]
    except ConfigError as error:
        raise DocumentError(settings.path, str(error)) from None
