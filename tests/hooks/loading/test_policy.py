from itertools import product

import pytest

from superagent.hooks.loading import policy
from superagent.hooks.loading.policy import Approval, Checkout, Content, Outcome, Recording, User
from superagent.hooks.loading.trust import TrustRecord

WHEN_CHANGED = {
    ("NONE", "NORMAL", "PRESENT"): "RUN",
    ("NONE", "NORMAL", "AWAY"): "RUN",
    ("NONE", "DRIFTED", "PRESENT"): "RUN",
    ("NONE", "DRIFTED", "AWAY"): "RUN",
    ("ACCEPTED", "NORMAL", "PRESENT"): "RUN_CHANGED",
    ("ACCEPTED", "NORMAL", "AWAY"): "HOLD_UNATTENDED",
    ("ACCEPTED", "DRIFTED", "PRESENT"): "HOLD_DRIFTED",
    ("ACCEPTED", "DRIFTED", "AWAY"): "HOLD_DRIFTED",
    ("HELD", "NORMAL", "PRESENT"): "HOLD_UNATTENDED",
    ("HELD", "NORMAL", "AWAY"): "HOLD_UNATTENDED",
    ("HELD", "DRIFTED", "PRESENT"): "HOLD_DRIFTED",
    ("HELD", "DRIFTED", "AWAY"): "HOLD_DRIFTED",
    ("PINNED", "NORMAL", "PRESENT"): "HOLD_PINNED",
    ("PINNED", "NORMAL", "AWAY"): "HOLD_PINNED",
    ("PINNED", "DRIFTED", "PRESENT"): "HOLD_PINNED",
    ("PINNED", "DRIFTED", "AWAY"): "HOLD_PINNED",
}

ACCEPTED = TrustRecord("old", guards=False)
HELD = ACCEPTED._replace(held=True)
PINNED = ACCEPTED._replace(pinned=True)
PINNED_AND_HELD = PINNED._replace(held=True)


@pytest.mark.parametrize(("approval", "checkout", "user"), list(product(Approval, Checkout, User)))
def test_every_combination_has_its_outcome(approval, checkout, user):
    outcomes = {content: policy.decide(approval, content, checkout, user) for content in Content}
    assert outcomes == {
        Content.ACCEPTED: Outcome.RUN,
        Content.IN_USE: Outcome.RUN,
        Content.CHANGED: Outcome[WHEN_CHANGED[approval.name, checkout.name, user.name]],
    }


def test_no_hold_may_run():
    assert {outcome for outcome in Outcome if outcome.may_run} == {Outcome.RUN, Outcome.RUN_CHANGED}


@pytest.mark.parametrize(
    ("record", "approval"),
    [
        (None, Approval.NONE),
        (ACCEPTED, Approval.ACCEPTED),
        (HELD, Approval.HELD),
        (PINNED, Approval.PINNED),
        (PINNED_AND_HELD, Approval.PINNED),
    ],
)
def test_a_record_gives_the_approval(record, approval):
    assert policy.approval_of(record) is approval


def test_a_broken_hooks_changed_code_runs_only_for_a_user_who_is_present():
    trusted = {states for states in product(Approval, User) if policy.trusts_changed_code(*states)}
    assert trusted == {(Approval.NONE, User.PRESENT), (Approval.ACCEPTED, User.PRESENT)}


@pytest.mark.parametrize(
    ("record", "when_present", "when_away"),
    [
        (ACCEPTED, ACCEPTED, HELD),
        (HELD, HELD, HELD),
        (PINNED, PINNED, PINNED),
        (PINNED_AND_HELD, PINNED_AND_HELD, PINNED_AND_HELD),
    ],
)
def test_a_hold_never_accepts_the_change(record, when_present, when_away):
    assert policy.record_after_hold(record, User.PRESENT) == when_present
    assert policy.record_after_hold(record, User.AWAY) == when_away


@pytest.mark.parametrize(
    ("record", "stored", "looked_at"),
    [
        (None, TrustRecord("new", True), TrustRecord("new", True)),
        (ACCEPTED, TrustRecord("new", True), TrustRecord("old", True)),
        (HELD, TrustRecord("new", True), TrustRecord("old", True, held=True)),
        (PINNED, TrustRecord("new", True, pinned=True), TrustRecord("old", True, pinned=True)),
    ],
)
def test_a_run_is_recorded_unless_the_process_only_looks(record, stored, looked_at):
    assert policy.record_after_run(record, Recording.STORE, digest="new", guards=True) == stored
    assert policy.record_after_run(record, Recording.LOOK_ONLY, digest="new", guards=True) == looked_at


@pytest.mark.parametrize(("recording", "guards"), [(Recording.STORE, False), (Recording.LOOK_ONLY, True)])
def test_only_looking_does_not_forget_that_a_hook_was_a_guard(recording, guards):
    record = policy.record_after_run(TrustRecord("old", guards=True), recording, digest="new", guards=False)
    assert record.guards is guards
