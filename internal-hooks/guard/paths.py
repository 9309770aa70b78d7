"""Tell what a path means to the user: vital, expendable, or neither."""

from __future__ import annotations

import os
import re

from scope import Glob, Scope

SYSTEM_FOLDER = re.compile(
    r"/(bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr(/(bin|lib|local|share))?|var(/lib)?"
    r"|applications|library|system|users|volumes|private(/(etc|var))?)"
)
# A last part that matches all of a folder: `*`, `**/*` or `.*`.
EVERYTHING = re.compile(r"(^|/)(\*+/?)+$|(^|/)\.\*$")

# These patterns stay text until they are needed, since compiling them takes longer than judging a call.
# Folders that a tool fills again, wherever they are.
CACHE = r"""(?x)
    node_modules | __pycache__ | \.cache | \.(pytest|mypy|ruff)_cache | \.tox | \.nox | _cacache
    | DerivedData | Caches | caches
"""
# What builds, tests and editors leave in a project.
LEFTOVER = r"""(?xi)
    \.? (_?build|dist|out|output|target|obj|te?mp|scratch|cache|coverage|cov|venv|logs?) ([-_.*][^.]*)?
    | .* [-_.] (build|dist|out|output|te?mp|cache|venv|reports?|results|artifacts)
    | \. (next|nuxt|svelte-kit|turbo|vite|angular|expo|gradle|terraform|serverless|docusaurus|eggs
        |hypothesis|ipynb_checkpoints|dart_tool|stack-work|ds_store|eslintcache|astro|vercel|wrangler)
    | htmlcov | vendor | pods | deps | _site | generated | artifacts | bower_components | cmakefiles
    | cmake-build-.* | storybook-static | __snapshots__ | thumbs\.db | nohup\.out | cmakecache\.txt
    | .* \. (egg-info|py[cod]|py\[\w+\]|o|a|so|obj|class|log|log\..*|bak|orig|rej|sw[op]|pid|map|gc(da|no)
        |tsbuildinfo|aux|old|part)
    | .*~
"""
# Folders whose name says that they hold work, and wildcards for source or data files.
WORK = r"""(?xi)
    src | source | lib | apps? | packages | tests? | docs? | scripts | config | migrations | components
    | data | db | database | backups? | uploads | storage | assets | \.github | backend | frontend
    | server | client | internal | pkg | cmd | services | models | documents | infra | .*[-_]data
    | \* \. (py|[jt]sx?|go|rs|c|h|cpp|java|rb|php|sh|md|sql|db|sqlite3?|\*)
"""
DATABASE = r"(?i)(?!.*(test|fixture|example|sample)).*\.(db|sqlite3?|duckdb|rdb|mdf|dump|sql\.gz)"
SYSTEM_PATH = (
    r"/(private/)?(etc|boot|bin|sbin|lib|lib64|usr(?!/local/|/src/)|var/(lib|log|spool)|System)(/|$)"
)
ESSENTIAL_FILE = r"""(?x)
    /(private/)?etc/(passwd|shadow|group|sudoers|fstab|hosts|resolv\.conf|crontab|ssh/sshd_config)$
    | /boot/ | /proc/sysrq-trigger$ | /var/log/(syslog|messages|auth\.log|secure|wtmp)$
"""
USER_SETTINGS = r"\.(bashrc|bash_profile|profile|zshrc|zprofile|gitconfig|\w+_history|ssh/.+)"
GIT_DATA = r"/\.git(/(objects|refs|logs|modules|worktrees|lfs)(/.*)?|/(HEAD|index|config|packed-refs))?$"


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is the folder or lies below it."""
    return (path + "/").startswith(folder + "/")


def describe_vital(path: str, project: str) -> str | None:
    """Say why this folder must never be deleted, or return None if it may be."""
    # macOS ignores case, so this does too.
    path = path.lower()
    project = project.lower()
    home = home_folder().lower()
    if path == "/":
        return "the whole file system"
    if path == project:
        return "the whole project"
    if path == home:
        return "the home folder"
    if is_within(project, path):
        return "a folder that holds the project"
    if is_within(home, path) or SYSTEM_FOLDER.fullmatch(path):
        return "a system folder"
    if path == project + "/.git":
        return "the project's git history"
    return None


def affected_path(argument: str, scope: Scope) -> str:
    """Return the real path that is lost. `dir/*` loses dir, and a symlink without a slash only itself."""
    if isinstance(argument, Glob) and EVERYTHING.search(argument):
        argument = EVERYTHING.sub(r"\1\3", argument) + "./"
    folder, name = os.path.split(os.path.join(scope.cwd, argument))
    return scope.path(os.path.join(os.path.realpath(folder), name))


def is_disposable(path: str, scope: Scope) -> bool:
    """Return whether the path is build output, a cache, or in a temporary folder."""
    if is_within(path, scope.project):
        below = path.removeprefix(scope.project)
        return has_disposable_name(below) and not re.search(GIT_DATA, below)
    home = home_folder()
    if is_within(path, home):
        return _has_part(CACHE, path.removeprefix(home))
    if scope.is_remote:
        is_leftover = has_disposable_name(os.path.basename(path)) and not is_system_path(path)
        if is_leftover or is_within(path, "/var/lib/apt/lists") or _has_part(CACHE, path):
            return True
    temporary = ["/tmp", "/private/tmp", "/var/tmp", os.environ.get("TMPDIR") or "/tmp"]
    return any(path.startswith(os.path.realpath(folder) + "/") for folder in temporary)


def has_disposable_name(relative_path: str) -> bool:
    return _has_part(CACHE, relative_path) or _has_part(LEFTOVER, relative_path)


def _has_part(pattern: str, path: str) -> bool:
    return any(re.fullmatch(pattern, part) for part in path.split("/"))


def looks_like_work(path: str) -> bool:
    """Return whether the path is a folder with files in it, or is named as source or data is."""
    if os.path.islink(path) or os.path.isfile(path):
        return False
    try:
        return bool(os.listdir(path))
    except OSError:
        # An earlier command of the line may create it, or it is on another machine.
        return bool(re.fullmatch(WORK, os.path.basename(path)))


def is_database(path: str) -> bool:
    return bool(re.fullmatch(DATABASE, os.path.basename(path)))


def is_system_path(path: str) -> bool:
    return path == "/" or bool(re.match(SYSTEM_PATH, path))


def is_essential_file(path: str) -> bool:
    """Return whether this file is one that every system or account has, and needs."""
    return bool(re.match(ESSENTIAL_FILE, path)) or _is_user_settings(path)


def _is_user_settings(path: str) -> bool:
    home = home_folder()
    return is_within(path, home) and bool(re.fullmatch(USER_SETTINGS, path[len(home) + 1 :]))


def describe_protected(path: str, scope: Scope) -> str | None:
    """Say why this one file must not be lost casually, or return None."""
    if "/.git" in path and re.search(GIT_DATA, path) and not path.endswith(".lock"):
        return "part of git's history"
    if path.endswith(".tfstate"):
        return "the record of deployed infrastructure"
    if is_within(path, scope.project) or is_disposable(path, scope):
        return None
    if _is_user_settings(path):
        return "part of the user's own settings"
    if is_system_path(path) or is_essential_file(path):
        return "a system file"
    return None
