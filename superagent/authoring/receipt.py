"""The receipt that an install leaves in a hook's repository, to recognize that version later."""

from superagent.authoring.repository import HookFolder
from superagent.hooks.loading.lock_file import LockEntry

_RECEIPT = ".git/superagent-installed"


def write_receipt(folder: HookFolder, entry: LockEntry, digest: str) -> None:
    (folder.path / _RECEIPT).write_text(_receipt_text(entry, digest))


def is_installed_as(folder: HookFolder, entry: LockEntry) -> bool:
    """Tell, without fetching, whether the hook was installed from this entry and is unchanged since."""
    receipt = folder.path / _RECEIPT
    if not receipt.is_file():
        return False
    return receipt.read_bytes() == _receipt_text(entry, folder.digest()).encode()


def _receipt_text(entry: LockEntry, digest: str) -> str:
    return f"version 1\n{entry.commit or entry.digest}\n{entry.path}\n{digest}\n"
