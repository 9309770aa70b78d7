"""Keeps the active hooks loaded, and holds back one that changed without approval."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from superagent.core.console import Console, Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.frozen import frozen
from superagent.hooks.definitions import Hook, LeftoverFolder
from superagent.hooks.loading import lock_file, policy
from superagent.hooks.loading.catalog import Catalog
from superagent.hooks.loading.fingerprint import Fingerprint, FingerprintReader
from superagent.hooks.loading.policy import Checkout, Content, Outcome, Recording, User
from superagent.hooks.loading.trust import TrustRecord, TrustStore
from superagent.system.storage import Stamp, stamp

_HOLD_REASONS = {
    Outcome.HOLD_PINNED: "is pinned, and its content changed",
    Outcome.HOLD_DRIFTED: "now differs from the one in the main checkout",
    Outcome.HOLD_UNATTENDED: "changed while the agent was working, or before a scheduled run",
}


@frozen
class Loaded:
    """The result of loading one hook."""

    hook: Hook | None  # When there is a problem, this is the last good version.
    fingerprint: Fingerprint | None = None
    watched: Sequence[tuple[Path, Stamp]] = ()
    problem: str = ""
    held: bool = False  # Accepting the change would end the problem.
    active: bool = True  # False when it is here only because the lock file requires it.
    waiting: Hook | None = None  # The version on disk, while it is held back. None of its code may run.

    @property
    def lacks_guards(self) -> bool:
        """Whether a gate or a redactor that should be running may not be."""
        if self.hook is None:
            return bool(self.problem)
        return self.waiting is not None and self.waiting.has_guards_beyond(self.hook)

    def is_current(self) -> bool:
        """Whether it loaded well, and none of its files has been touched since."""
        if self.problem or self.fingerprint is None or self.fingerprint.is_touched():
            return False
        if self.fingerprint.failure:
            return False  # Git may work again.
        return all(stamp(path) == known for path, known in self.watched)


_NOT_LOADED = Loaded(hook=None)


class Loader:
    """Gathers the facts about each active hook, and carries out what `policy` decides."""

    def __init__(self, catalog: Catalog, console: Console) -> None:
        self.catalog = catalog
        self.trust = TrustStore(catalog.project)
        self.loaded: dict[str, Loaded] = {}
        self.recording = Recording.STORE
        self._console = console
        self._reader = FingerprintReader(catalog.project)
        self._required = lock_file.Requirements(catalog.project)
        self._records_for_this_run: dict[str, TrustRecord] = {}
        self._reported_failures: set[str] = set()

    def refresh(self, user: User) -> None:
        """Bring every active hook up to date with the disk and the settings."""
        self.catalog.rescan()
        self.trust.lenders = self.catalog.lenders
        self.trust.reread()
        names = self.catalog.active_names()
        if user is User.AWAY:
            for name in self.loaded.keys() - names:
                if self.loaded[name].active:
                    self._warn(f'Hook "{name}" is no longer active.')
        self.loaded = {name: self._load(name, user) for name in sorted(names)}
        if not self.catalog.flags.no_hooks:
            self.loaded |= self._unmet_requirements()
        self._save()

    def verify(self, names: Iterable[str]) -> bool:
        """Hold back those that changed, just before their code would run. Return whether any was touched."""
        touched = []
        for name in names:
            fingerprint = self.loaded[name].fingerprint
            if fingerprint and fingerprint.is_touched():
                touched.append(name)
        if not touched:
            return False
        for name in touched:
            self.loaded[name] = self._load(name, User.AWAY)
        self._save()
        return True

    def verify_guards(self, names: Iterable[str]) -> bool:
        """Hold back those that changed and have a guard, in either version. Return whether any has one."""
        guarding = [name for name in names if self._has_or_gains_guards(name)]
        for name in guarding:
            self.loaded[name] = self._load(name, User.AWAY)
        self._save()
        return bool(guarding)

    def _has_or_gains_guards(self, name: str) -> bool:
        state = self.loaded.get(name)
        if state is None or state.hook is None:
            return False
        if state.hook.guards:
            return True
        try:
            return self.catalog.load_approved(name).guards
        except SuperagentError:
            return False  # It is reported before it next runs, or at the next input.

    def owners(self, path: Path) -> list[str]:
        """Return the hooks whose content an edit to this real path changes."""
        return [
            name
            for name, state in self.loaded.items()
            if state.fingerprint and state.fingerprint.covers(path)
        ]

    def accept(self, names: Collection[str], *, pin: bool = False) -> None:
        """Take these hooks as they are on disk now. Raises ConfigError for one that does not load."""
        self.trust.reread()
        for name in names:
            hook = self.catalog.load_approved(name)
            record = self._get_record(name)
            was_pinned = record is not None and record.pinned
            fingerprint = self._reader.read(hook)
            if fingerprint.failure and (pin or was_pinned):
                raise ConfigError(
                    f'Hook "{name}" cannot be pinned until git can list its files. {fingerprint.failure}'
                )
            digest = fingerprint.digest
            self._put_record(name, TrustRecord(digest=digest, guards=hook.guards, pinned=pin or was_pinned))
            self.loaded.pop(name, None)
        self.trust.save()

    def differs_from_accepted(self, hook: Hook) -> bool:
        record = self.trust.get(hook.name)
        return record is not None and not self._reader.has_digest(hook, record.digest)

    def keep_changes(self) -> None:
        """Accept the changes that are in use here, for other processes too."""
        self.recording = Recording.STORE
        for name, state in self.loaded.items():
            if state.problem or state.fingerprint is None:
                continue
            record = self._get_record(name)
            if record and not state.fingerprint.failure:
                self._put_record(name, record._replace(digest=state.fingerprint.digest))
        self._save()

    def forget(self, names: Collection[str]) -> None:
        """Drop these hooks' trust records, and do not offer the hooks again."""
        for name in names:
            self.trust.put(name, None)
        self.trust.save(offered=names)

    def _load(self, name: str, user: User) -> Loaded:
        old = self.loaded.get(name)
        source = self.catalog.sources.get(name)
        if source is None:
            return self._missing(name, old)
        if old and old.is_current() and self._has_same_consent(old):
            return old
        try:
            hook = self.catalog.load_approved(name)
        except ConfigError as error:
            if isinstance(error, LeftoverFolder) and self._get_record(name):
                return self._missing(name, old, detail=f"\n{error}")
            return self._unreadable(name, old or _NOT_LOADED, error, user)
        return self._admit(name, hook, old or _NOT_LOADED, user)

    def _admit(self, name: str, hook: Hook, old: Loaded, user: User) -> Loaded:
        """Put a freshly read hook to use, or hold it back."""
        fingerprint = self._reader.read(hook)
        digest = fingerprint.digest
        if hook.widening:
            return replace(self._held(name, old, hook.widening), waiting=hook)
        if old.fingerprint is None:
            self._migrate_record(name, hook, digest)
        self._report_failure(fingerprint.failure)
        record = self._get_record(name)
        in_use = self._is_in_use(old, fingerprint)
        outcome = policy.decide(
            approval=policy.approval_of(record),
            content=_content_state(record, digest, in_use=in_use),
            checkout=Checkout.DRIFTED if self.catalog.has_drifted(name) else Checkout.NORMAL,
            user=user,
        )
        if not outcome.may_run:
            if record:
                self._put_record(name, policy.record_after_hold(record, user))
            if fingerprint.failure:
                return replace(self._unverifiable(name, old, fingerprint.failure), waiting=hook)
            return replace(self._held(name, old, _HOLD_REASONS[outcome]), waiting=hook)

        if outcome is Outcome.RUN_CHANGED:
            self._console.show(Note(f'Hook "{name}" changed since its last run.'))
        # A digest that was taken without git's list must not replace one that was taken with it.
        recording = Recording.LOOK_ONLY if fingerprint.failure else self.recording
        record = policy.record_after_run(record, recording, digest=digest, guards=hook.guards)
        self._put_record(name, record)

        hook = self._with_first_consent(hook)

        watched = [(path, stamp(path)) for path in hook.watched]
        if in_use and old.hook and watched == old.watched and old.hook.consent == hook.consent:
            # The hub and the runners tell by identity that a hook is the same.
            return Loaded(old.hook, fingerprint, watched)
        self._show_new_warnings(hook, old.hook)
        return Loaded(hook, fingerprint, watched)

    def _has_same_consent(self, state: Loaded) -> bool:
        """Another process may have imposed a sandbox."""
        if state.hook is None:
            return True
        consent = self.catalog.consent_for(state.hook.name)
        return consent.rights is None or consent == state.hook.consent

    def _with_first_consent(self, hook: Hook) -> Hook:
        """Record the sandbox of a hook that gained one, or that was activated by editing the settings."""
        consent = hook.consent
        if consent is None or consent.rights is not None or self.catalog.is_for_this_run(hook.name):
            return hook
        consent = consent._replace(rights=hook.sandbox)
        try:
            self.catalog.consents.store({hook.name: consent}, self.catalog.lenders.get(hook.name))
        except (SuperagentError, OSError) as error:
            self._warn(f'The sandbox of hook "{hook.name}" cannot be remembered: {error}')
            return hook
        return replace(hook, consent=consent)

    def _migrate_record(self, name: str, hook: Hook, digest: str) -> None:
        """Bring a digest of the first release up to date, if none of the files that it covers has changed.

        This accepts no change, so a command that only looks does it too.
        """
        record = self._get_record(name)
        if record is None or record.digest == digest:
            return
        if record.digest == self._reader.first_release_digest(hook):
            self._put_record(name, record._replace(digest=digest))

    def _report_failure(self, failure: str) -> None:
        if failure and failure not in self._reported_failures:
            self._reported_failures.add(failure)
            self._warn(
                f"Git cannot list the hooks' files. {failure}\n"
                "Until it can, only their configs and code files are watched for changes."
            )

    def _unverifiable(self, name: str, old: Loaded, failure: str) -> Loaded:
        problem = (
            f'Hook "{name}" cannot be compared with what you accepted, as git cannot list its files. '
            f"{failure}\nFix that, or review the hook and accept it: superagent ih activate {name}"
        )
        return replace(self._last_good(old, trust_changed_code=False), problem=problem)

    def _is_in_use(self, old: Loaded, fingerprint: Fingerprint) -> bool:
        if old.problem or old.fingerprint is None:
            return False
        return not self._reader.changes(old.fingerprint, fingerprint)

    def _show_new_warnings(self, hook: Hook, old_hook: Hook | None) -> None:
        for warning in hook.warnings:
            if old_hook is None or warning not in old_hook.warnings:
                self._warn(warning)

    def _held(self, name: str, old: Loaded, reason: str) -> Loaded:
        problem = f'Hook "{name}" {reason}. Review it, then accept it: superagent ih activate {name}'
        last_good = self._last_good(old, trust_changed_code=False)
        return replace(last_good, problem=problem, held=True)

    def _unreadable(self, name: str, old: Loaded, error: ConfigError, user: User) -> Loaded:
        approval = policy.approval_of(self._get_record(name))
        last_good = self._last_good(old, trust_changed_code=policy.trusts_changed_code(approval, user))
        return replace(last_good, problem=f'Hook "{name}" cannot be loaded. {error}')

    def _last_good(self, old: Loaded, *, trust_changed_code: bool) -> Loaded:
        """Keep the old version running, unless its code changed without approval."""
        if old.hook is None or old.fingerprint is None:
            return _NOT_LOADED
        fingerprint = self._reader.read(old.hook)
        if not trust_changed_code:
            changed_code = self._reader.changes(old.fingerprint, fingerprint) - set(old.hook.configs)
            if changed_code:
                return _NOT_LOADED
        return Loaded(old.hook, fingerprint)

    def _missing(self, name: str, old: Loaded | None, detail: str = "") -> Loaded:
        """A missing guard is a problem. Any other missing hook gets one warning."""
        advice = f"Restore it, or run: superagent ih deactivate {name}{detail}"
        record = self._get_record(name)
        if record and record.guards:
            problem = f'Hook "{name}" is active and had a gate, but it is gone. {advice}'
            return Loaded(hook=None, problem=problem)
        already_warned = old == _NOT_LOADED
        if not already_warned:
            self._warn(f'Hook "{name}" is active, but it is gone. {advice}')
        return _NOT_LOADED

    def _unmet_requirements(self) -> dict[str, Loaded]:
        try:
            required = self._required.names()
        except ConfigError as error:
            problem = f"It is not known which hooks this project requires. {error}"
            return {lock_file.NAME: Loaded(hook=None, problem=problem, active=False)}
        unmet = {}
        for name in sorted(required):
            active = name in self.loaded and name not in self.catalog.observing
            if name not in self.catalog.sources:
                lack = "not installed"
            elif name in self.catalog.observing:
                lack = "only observing"
            elif not active:
                lack = "not active"
            else:
                continue
            path = lock_file.lock_path(self.catalog.project)
            problem = f'Hook "{name}" is required by {path}, but it is {lack}. Run: superagent ih sync'
            unmet[name] = Loaded(hook=None, problem=problem, active=active)
        return unmet

    def _get_record(self, name: str) -> TrustRecord | None:
        if self.catalog.is_for_this_run(name):
            return self._records_for_this_run.get(name)
        return self.trust.get(name)

    def _put_record(self, name: str, record: TrustRecord) -> None:
        if self.catalog.is_for_this_run(name):
            self._records_for_this_run[name] = record
        else:
            self.trust.put(name, record)

    def _save(self) -> None:
        self._reader.save_cache()
        try:
            self.trust.save()
        except (SuperagentError, OSError) as error:
            self._warn(f"Changes to hooks cannot be remembered: {error}")

    def _warn(self, text: str) -> None:
        self._console.show(Note(text, "warning"))


def _content_state(record: TrustRecord | None, digest: str, *, in_use: bool) -> Content:
    if record and record.digest == digest:
        return Content.ACCEPTED
    if in_use:
        return Content.IN_USE
    return Content.CHANGED
