"""Tell which files hold secrets, and keep the file tools away from them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from verdict import Verdict, ask, deny

# Both tables are searched in the lower-case absolute path.
BY_NAME = {
    r"/\.env([.-][^/]+|~)?$": "an environment file",
    r"/id_(rsa|dsa|ecdsa|ed25519)(_[^/.]*)?$": "a private key",
    r"\.(p12|pfx|jks|keystore|ppk|kdbx)$": "a key store",
    r"/\.aws/(credentials$|sso/cache/)|/\.kube/config$|/\.azure/[^/]*token": "cloud credentials",
    r"/gcloud/[^/]*(credentials|tokens)": "cloud credentials",
    r"/(\.netrc|\.pgpass|\.pypirc|\.git-credentials|\.vault-token)$": "stored passwords",
    r"/\.docker/config\.json$|/gh/hosts\.yml$|^/etc/shadow$": "stored passwords",
    r"/\.superagent-r/model-config\.json$": "API keys",
    r"/\.gnupg/(private-keys|secring)": "a private key",
}
# Names that are as often harmless, such as a certificate's .pem: the content decides.
BY_CONTENT = {
    r"\.(pem|key|p8)$|/\.ssh/": (r"-----BEGIN [A-Z ]*PRIVATE KEY", "a private key"),
    r"\.env$": (r"(?m)^(export )?\w+=.", "an environment file"),
    r"/master\.key$": (r"\w", "a private key"),
    r"/\.npmrc$": (r"(_authToken|_password|_auth)\s*=\s*[^$\s]", "stored passwords"),
    r"(credential|secret|service.?account|key)[^/]*\.json$": (
        r'"(private_key|client_secret)"\s*:\s*"[^"]',
        "cloud credentials",
    ),
}
PLACEHOLDER = re.compile(r"(^|[._-])(example|sample|template|tmpl|dist|defaults?|schema)(\.|$)")
# Type declarations and notes describe a secret file without holding its values.
DESCRIPTIONS = (".d.ts", ".d.mts", ".d.cts", ".pyi", ".md", ".rst")
SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".azure"}
UNSEARCHED = {".git", "node_modules", ".venv", "venv", "__pycache__", "target", "vendor", ".tox"}
HEAD_BYTES = 65536


def usable(text: str) -> str:
    """Return the text without NUL and lone surrogates, which path functions refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def secret_kind(path: str) -> str | None:
    """Say what secret an absolute path holds, under its own name or through a symlink."""
    if os.path.isdir(path):
        name = os.path.basename(os.path.realpath(path)).lower()
        return "a folder of keys" if name in SECRET_FOLDERS else None
    return _kind(os.path.normpath(path)) or _kind(os.path.realpath(path))


def _kind(path: str) -> str | None:
    lowered = path.lower()
    if PLACEHOLDER.search(os.path.basename(lowered)) or lowered.endswith(DESCRIPTIONS):
        return None
    for pattern, kind in BY_NAME.items():
        if re.search(pattern, lowered):
            return kind
    for pattern, (content, kind) in BY_CONTENT.items():
        if re.search(pattern, lowered) and re.search(content, _head(path)):
            return kind
    return None


def _head(path: str) -> str:
    if not os.path.isfile(path):  # Opening a named pipe would hang.
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return ""


def find_secrets(project: str) -> Iterator[tuple[str, str]]:
    for folder, folders, names in os.walk(project):
        folders[:] = sorted(set(folders) - UNSEARCHED)
        for name in sorted(names):
            path = os.path.join(folder, name)
            # Resolving every path would be slow in a large project.
            kind = secret_kind(path) if os.path.islink(path) else _kind(path)
            if kind:
                yield os.path.relpath(path, project), kind


def secrets_matching(pattern: str, folder: str) -> Iterator[str]:
    """Yield the secret files directly in `folder` that a search would probably print a line of.

    The pattern's dialect is unknown and it could be slow, so only its plain words are tried.
    """
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        path = os.path.join(folder, name)
        if _kind(path) and _probably_matches(pattern.lower(), _head(path).lower()):
            yield path


def _probably_matches(pattern: str, text: str) -> bool:
    if not text:
        return False
    without_escapes_and_classes = re.sub(r"\\.|\[[^]]*\]", " ", pattern)
    words = re.findall(r"\w{3,}", without_escapes_and_classes)
    if words:
        return any(word in text for word in words)
    matches_anything = not pattern.strip("^$.*+")
    return matches_anything or pattern in text


def judge_file_tool(tool: str, args: dict[str, object], project: str) -> Iterator[Verdict]:
    given = usable(str(args.get("file_path") or args.get("path") or "."))
    path = os.path.join(project, os.path.expanduser(given))
    kind = secret_kind(path)
    if kind:
        yield deny(f"{given} is secret ({kind}), so {tool} may not touch it.")
    elif tool == "grep":
        for found in secrets_matching(str(args.get("pattern", "")), path):
            if not _git_ignores(found):
                yield ask(f"This search may print lines of {os.path.basename(found)}, a secret file.")


def _git_ignores(path: str) -> bool:
    import subprocess

    command = ["git", "-C", os.path.dirname(path), "check-ignore", "--quiet", path]
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False
