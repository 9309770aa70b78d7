"""What an agent knows of the files that it has read or changed.

The host keeps one digest for each file. It has a prefix when the model has not seen that content.
"""

from contextlib import suppress
from pathlib import Path

from superagent.core.host import Host
from superagent.core.tool import ToolContext, ToolError
from superagent.tools.text_files import TextFile, load_text_file

_UNREAD = "unread:"


def note_shown(context: ToolContext, path: Path, digest: str) -> None:
    """Remember content that the caller has read, or has written itself."""
    if context.by_model:
        context.host.note_file(str(path), digest)
    else:
        note_unread(context.host, path, digest)


def note_unread(host: Host, path: Path, digest: str) -> None:
    """Remember content without counting it as read, unless the model had read the same content."""
    if not has_read(host, path, digest):
        host.note_file(str(path), _UNREAD + digest)


def as_unread(digest: str) -> str:
    """Return what the host keeps once the model no longer has the content before it."""
    return _UNREAD + digest.removeprefix(_UNREAD)


def has_read(host: Host, path: Path, digest: str) -> bool:
    return host.seen_digest(str(path)) == digest


def has_changed(host: Host, path: Path, file: TextFile) -> bool:
    last_seen = host.seen_digest(str(path))
    return last_seen is not None and last_seen.removeprefix(_UNREAD) != file.digest


def note_changes_by_hooks(context: ToolContext, name: str) -> None:
    """Let edits go on from what an edit's `post_tool` handlers made of the file.

    The content counts as unread, so if someone else changed it in that moment, `file_write` cannot undo that.
    """
    path = context.project.resolve(name)
    with suppress(ToolError):  # The next edit reports it.
        file = load_text_file(path, name)
        if file:
            note_unread(context.host, path, file.digest)
