"""What a rule says about a call. A rule with no objection says nothing."""

from __future__ import annotations

from collections.abc import Iterable


# This hook's records are plain classes: importing dataclasses takes longer than judging a call.
class Verdict:
    def __init__(self, decision: str, reason: str) -> None:
        self.decision = decision
        self.reason = reason


def deny(reason: str) -> Verdict:
    return Verdict("deny", f"{reason} If it is really needed, the user must do it by hand.")


def ask(reason: str) -> Verdict:
    return Verdict("ask", reason)


def strictest(verdicts: Iterable[Verdict]) -> Verdict | None:
    """Return the first denial, or else one question that gives every reason for asking."""
    reasons = []
    for verdict in verdicts:
        if verdict.decision == "deny":
            return verdict
        reasons.append(verdict.reason)
    if not reasons:
        return None
    return ask(" ".join(dict.fromkeys(reasons)))
