"""The text of `/diff`."""

import stat
from collections.abc import Callable, Sequence
from pathlib import Path

from superagent.agent.checkpoints.restoring import why_left_out
from superagent.agent.checkpoints.store import Store
from superagent.agent.checkpoints.versions import ABSENT, EDITED_BY_USER, Change, digest_of, mode_of
from superagent.core.text import clean
from superagent.tools.diffs import unified_diff
from superagent.tools.text_files import decode_file

MAX_CHARACTERS = 200_000


def describe_changes(
    changes: Sequence[Change], root: Path, store: Store, is_hidden: Callable[[Path], bool]
) -> str:
    """Return a diff of each text file, and one line for each other change."""
    parts = []
    room = MAX_CHARACTERS
    for change in changes:
        reason = why_left_out(change)
        if reason:
            parts.append(f"{change.path}: changed, but left out of the checkpoint ({reason})")
        elif change.after == EDITED_BY_USER:
            parts.append(f"{change.path}: may hold your own edits, so /undo leaves it alone")
        elif digest_of(change.before) or digest_of(change.after):
            diff = ""
            if room > 0 and not is_hidden(root / change.path):
                diff = _diff(change, store)
            if not diff or len(diff) > room:
                diff = f"{change.path}: {_summary(change)}"
            room -= len(diff)
            parts.append(diff)
    return clean("\n".join(parts)) or "Only folders changed."


def _diff(change: Change, store: Store) -> str:
    before = decode_file(store.content(change.before)).text
    after = decode_file(store.content(change.after)).text
    if "\0" in before or "\0" in after:
        return ""
    diff = unified_diff(change.path, before, after).rstrip("\n")
    if change.after == ABSENT:
        return diff.replace(f"\n+++ b/{change.path}\n", "\n+++ /dev/null\n", 1)
    return diff


def _summary(change: Change) -> str:
    if change.before == ABSENT:
        return "created"
    if change.after == ABSENT:
        return "deleted"
    if digest_of(change.before) == digest_of(change.after):
        return f"mode {stat.S_IMODE(mode_of(change.before)):o} → {stat.S_IMODE(mode_of(change.after)):o}"
    return "changed"
