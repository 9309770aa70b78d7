"""The receipt that an install leaves in a hook's repository, to recognize that version later."""

from superagent.authoring.repository import HookFolder
from superagent.hooks.loading.install_files import RECEIPT, receipt_heading
from superagent.hooks.loading.lock_file import LockEntry
from superagent.system.storage import write_atomically


def write_receipt(folder: HookFolder, entry: LockEntry, digest: str) -> None:
    write_atomically(folder.path / RECEIPT, _receipt(entry, digest))


def is_installed_as(folder: HookFolder, entry: LockEntry) -> bool:
    """Tell, without fetching, whether the hook was installed from this entry and is unchanged since.

    A hook that lives in the project has no version but the one that is there.
    """
    if entry.in_project:
        return folder.path.is_dir()
    receipt = folder.path / RECEIPT
    if not receipt.is_file():
        return False
    return receipt.read_bytes() == _receipt(entry, folder.digest())


def _receipt(entry: LockEntry, digest: str) -> bytes:
    return f"{receipt_heading(entry.version, entry.path)}{digest}\n".encode()
