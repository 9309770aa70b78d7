"""Which of the main checkout's active hooks count in a linked worktree that has no list of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project, main_checkout
from superagent.hooks import activation
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.loading.approved_parts import as_approved
from superagent.hooks.loading.fingerprint import FingerprintReader
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.settings import Settings


class Inheritance:
    """`copy_of` loads the worktree's own copy of a hook, and returns None if there is none."""

    def __init__(
        self, project: Project, settings: Settings, copy_of: Callable[[str], tuple[Source, Hook] | None]
    ) -> None:
        self.drifted: set[str] = set()  # Guards that it inherited once, and that differ now.
        self._project = project
        self._settings = settings
        self._copy_of = copy_of
        # Decided once, so that a later change is held back like any other, not dropped.
        self._same_as_main: dict[str, bool] = {}

    def is_same(self, name: str) -> bool:
        return self._same_as_main.get(name, False)

    def names(self) -> list[str]:
        """Return the main checkout's enforced hooks that count here too."""
        main = self._main()
        if main is None:
            return []
        names = activation.project_names(self._settings, main.root) or []
        for name in names:
            if name in self._same_as_main:
                continue
            self._same_as_main[name] = self._compare(main, name)
            if not self._same_as_main[name]:
                record = _stored_record(self._project, name)
                if record and record.guards:
                    self.drifted.add(name)
        return [name for name in names if self._same_as_main[name] or name in self.drifted]

    def observers(self) -> list[str]:
        """Return the hooks that only observe in the main checkout, and are the same here."""
        main = self._main()
        if main is None:
            return []
        enforced = activation.project_names(self._settings, main.root) or []
        observed = activation.observed_names(self._settings, main.root)
        names = [name for name in observed if name not in enforced]
        for name in names:
            if name not in self._same_as_main:
                self._same_as_main[name] = self._compare(main, name)
        return [name for name in names if self._same_as_main[name]]

    def _main(self) -> Project | None:
        root = main_checkout(self._project.root)
        if root is None:
            return None
        return replace(self._project, root=root, start=root)

    def _compare(self, main: Project, name: str) -> bool:
        try:
            copy = self._copy_of(name)
            if copy is None:
                return False
            source, hook = copy
            for main_source in source.format.discover(main):
                if main_source.name == name:
                    main_digest = _approved_digest(main, main_source)
                    hook = as_approved(hook, self._project)
                    return FingerprintReader(self._project).has_digest(hook, main_digest)
        except ConfigError:
            return False
        return False


def lacks_packages(copy: Path, original: Path) -> bool:
    """Git brings no installed packages into a new worktree."""
    installed = [name for name in (".venv", "node_modules") if (original / name).is_dir()]
    return not all((copy / name).is_dir() for name in installed)


def _approved_digest(project: Project, source: Source) -> str:
    """Return the digest of the content that may run in that project."""
    hook = as_approved(source.format.load(source, project), project)
    record = _stored_record(project, source.name)
    # A change that waits to be accepted there is not accepted in a worktree either.
    reader = FingerprintReader(project)
    if record and (record.pinned or record.held) and not reader.has_digest(hook, record.digest):
        return record.digest
    return reader.read(hook).digest


def _stored_record(project: Project, name: str) -> TrustRecord | None:
    trust = TrustStore(project)
    trust.reread()
    return trust.get(name)
