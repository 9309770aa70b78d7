"""Finds and changes the consent that applies to each of a project's hooks."""

from collections.abc import Mapping
from pathlib import Path

from superagent.core.project import Project, main_checkout
from superagent.hooks.activation import is_home_file
from superagent.hooks.confinement.rights import Consent
from superagent.hooks.confinement.stored_consent import KEY, read_consents, store_consents
from superagent.settings import Settings


class Consents:
    """A consent reaches as far as its activation can: to every project, or to a checkout's worktrees."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings

    def get(self, name: str, lender: Project | None = None) -> Consent | None:
        if not self._settings.get(KEY, dict):
            return None
        project = lender or self._project
        name = project.full_name(name)
        if is_home_file(name):
            return read_consents(self._settings, None).get(name)
        for root in (project.root, main_checkout(project.root)):
            consent = read_consents(self._settings, root).get(name) if root else None
            if consent:
                return consent
        return None

    def store(self, changes: Mapping[str, Consent | None], lender: Project | None = None) -> None:
        project = lender or self._project
        for name, consent in changes.items():
            full_name = project.full_name(name)
            root: Path | None = None if is_home_file(full_name) else project.root
            store_consents(self._settings, root, {full_name: consent})
