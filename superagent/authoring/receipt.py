"""The receipt that an install leaves in a hook's repository, to recognize that version later."""

from pathlib import Path

from superagent.authoring.repository import digest_of
from superagent.hooks.loading.lock_file import LockEntry

_RECEIPT = ".git/superagent-installed"


def write_receipt(folder: Path, locked: LockEntry, digest: str) -> None:
    (folder / _RECEIPT).write_text(_receipt(locked, digest))


def is_installed_as(folder: Path, locked: LockEntry) -> bool:
    """Whether it was installed from this entry and is unchanged since, with no need to fetch."""
    receipt = folder / _RECEIPT
    return receipt.is_file() and receipt.read_bytes() == _receipt(locked, digest_of(folder)).encode()


def _receipt(locked: LockEntry, digest: str) -> str:
    return f"version 1\n{locked.commit or locked.digest}\n{locked.path}\n{digest}\n"
