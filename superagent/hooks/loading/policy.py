"""Decides whether a hook may run as it is on disk. Nothing here reads or writes anything."""

from enum import Enum, auto

from superagent.hooks.loading.trust import TrustRecord


class Approval(Enum):
    """What the trust store says about the hook."""

    NONE = auto()  # It has not run here before.
    ACCEPTED = auto()
    HELD = auto()  # It changed while the user was away, and has not been accepted since.
    PINNED = auto()  # Only `ih activate` accepts a change.


class Content(Enum):
    """How the hook's files compare with the versions that are known."""

    ACCEPTED = auto()  # They match the trust record.
    IN_USE = auto()  # They match the version that this process already runs.
    CHANGED = auto()


class Checkout(Enum):
    NORMAL = auto()
    DRIFTED = auto()  # A worktree inherited this guard, and it now differs from the main checkout's.


class User(Enum):
    PRESENT = auto()  # They have just typed something, so they were there to make a change.
    AWAY = auto()  # The agent is working, or the run is unattended.


class Recording(Enum):
    """Whether a change that runs in this process is accepted for other processes too."""

    STORE = auto()
    LOOK_ONLY = auto()


class Outcome(Enum):
    RUN = auto()
    RUN_CHANGED = auto()  # It runs, and the user is told that it changed.
    HOLD_PINNED = auto()
    HOLD_DRIFTED = auto()
    HOLD_UNATTENDED = auto()

    @property
    def may_run(self) -> bool:
        return self in (Outcome.RUN, Outcome.RUN_CHANGED)


def approval_of(record: TrustRecord | None) -> Approval:
    if record is None:
        return Approval.NONE
    if record.pinned:
        return Approval.PINNED
    if record.held:
        return Approval.HELD
    return Approval.ACCEPTED


def decide(approval: Approval, content: Content, checkout: Checkout, user: User) -> Outcome:
    """Decide what happens to an active hook that has just been read from disk."""
    if approval is Approval.NONE or content is not Content.CHANGED:
        return Outcome.RUN
    if approval is Approval.PINNED:
        return Outcome.HOLD_PINNED
    if checkout is Checkout.DRIFTED:
        return Outcome.HOLD_DRIFTED
    if approval is Approval.HELD or user is User.AWAY:
        return Outcome.HOLD_UNATTENDED
    return Outcome.RUN_CHANGED


def trusts_changed_code(approval: Approval, user: User) -> bool:
    """Whether a hook whose config is broken may keep its old config and run scripts that changed."""
    return user is User.PRESENT and approval in (Approval.NONE, Approval.ACCEPTED)


def record_after_hold(record: TrustRecord, user: User) -> TrustRecord:
    """Mark a change that nobody was there for, so that the user's next input does not accept it."""
    if user is User.AWAY and not record.pinned:
        return record._replace(held=True)
    return record


def record_after_run(
    record: TrustRecord | None, recording: Recording, *, digest: str, guards: bool
) -> TrustRecord:
    """Return the record for a hook that may run with the content that has this digest."""
    if record is None:
        return TrustRecord(digest=digest, guards=guards)
    if recording is Recording.LOOK_ONLY:
        return record._replace(guards=record.guards or guards)
    return TrustRecord(digest=digest, guards=guards, pinned=record.pinned)
