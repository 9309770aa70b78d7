"""Reads and writes the rules in the settings file."""

from collections.abc import Iterable
from typing import Any, Literal

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.permissions.rules import Rule, parse_rule
from superagent.settings import SECTION, Settings

_Kind = Literal["allow", "deny"]


def read_rules(settings: Settings, project: Project, kind: _Kind) -> list[Rule]:
    """Return the rules for every project, and then those for this one."""
    texts = list(settings.get(kind, list) or [])
    projects = _projects(settings, settings.read().get(SECTION, {}))
    for key in settings.keys_for(projects, project.root):
        entry = _project_entry(settings, projects, key)
        texts += _rule_texts(settings, entry, key, kind)
    try:
        return [parse_rule(text) for text in texts]
    except ConfigError as error:
        raise DocumentError(settings.path, str(error)) from None


def store_rules(settings: Settings, project: Project, kind: _Kind, rules: Iterable[Rule]) -> None:
    """Add the rules to this project's own."""
    with settings.editing_section() as section:
        projects = _projects(settings, section)
        existing_keys = settings.keys_for(projects, project.root)
        key = existing_keys[0] if existing_keys else str(project.root)
        entry = _project_entry(settings, projects, key)
        texts = _rule_texts(settings, entry, key, kind) + [str(rule) for rule in rules]
        entry[kind] = list(dict.fromkeys(texts))
        projects[key] = entry
        section["projects"] = projects


def _projects(settings: Settings, section: JsonObject) -> JsonObject:
    projects = settings.checked(section.get("projects"), dict, f"{SECTION}.projects")
    return dict(projects or {})


def _project_entry(settings: Settings, projects: JsonObject, key: str) -> JsonObject:
    entry = settings.checked(projects.get(key), dict, f"{SECTION}.projects.{key}")
    return dict(entry or {})


def _rule_texts(settings: Settings, entry: JsonObject, key: str, kind: _Kind) -> list[Any]:
    return settings.checked(entry.get(kind), list, f"{SECTION}.projects.{key}.{kind}") or []
