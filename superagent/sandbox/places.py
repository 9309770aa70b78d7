"""The places on a Linux machine that every sandbox shows or hides."""

import os
from collections.abc import Iterator
from contextlib import suppress

from superagent.core.project import Project

SYSTEM_FOLDERS = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/opt",
    "/nix/store",
)
# Root owns these, and is root in a sandbox too.
SYSTEM_SECRETS = (
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
)
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".password-store"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".vault-token", ".terraform.d"),
    *(".config/gh", ".config/glab-cli", ".config/hub", ".config/op", ".local/share/keyrings", ".pgpass"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".cache/huggingface/token", ".Xauthority"),
    *(".claude", ".claude.json", ".codex", ".gemini", ".copilot", ".pi", ".local/share/opencode"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", ".bash_history", ".zsh_history"),
    ".superagent-r",
)


def credential_paths(project: Project) -> list[str]:
    home = str(project.env.home)
    return [*SYSTEM_SECRETS, *(f"{home}/{name}" for name in _CREDENTIALS)]


def forbidden_folders(project: Project) -> list[str]:
    """Return what no declaration can show. The settings folder has the keys, and the resident host's."""
    folders = [str(project.settings_folder), "/run", "/var/run", "/proc", "/dev", "/sys"]
    runtime_folder = project.env.get("XDG_RUNTIME_DIR", "")
    if os.path.isabs(runtime_folder):
        folders.append(runtime_folder)
    return [os.path.realpath(folder) for folder in folders]


def socket_paths(project: Project) -> Iterator[str]:
    """Yield the sockets that programs listen on. One in a read-only folder can still be connected to."""
    agent = project.env.get("SSH_AUTH_SOCK", "")
    if os.path.isabs(agent):
        yield agent
    with suppress(OSError), open("/proc/net/unix", "rb") as table:
        paths = {line.rstrip(b"\n").partition(b" /")[2] for line in table}
        yield from (f"/{os.fsdecode(path)}" for path in paths if path and not path.startswith(b"run/"))
