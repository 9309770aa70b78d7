"""Parses the SOURCE of `/ih add`: a repository, a folder or a bundled hook."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.shipped import shipped
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.hooks.loading.lock_file import is_valid

BUILTIN = "builtin:"
GITHUB = "gh:"
FORMS = "Use gh:owner/repo, a git URL, a folder or builtin:NAME."
CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")

_FILES_FOR_THEIR_FOLDER = ("marketplace.json", "plugin.json", "hook.json", "agents.yaml", "SKILL.md")
_GITHUB_SOURCE = re.compile(r"gh:(?P<repository>\w[\w-]*/[\w.-]+?)(?:\.git)?/?")
# No part may start with -, which git would take for an option.
_GIT_URL = re.compile(
    r"""
      (?:https?|ssh|git|file)://(?!-)\S.*  # scheme://host/path
    | \w[\w.-]*@\w[\w.-]*:(?![:-])\S+      # user@host:path
    | \w[\w.-]+:\w\S*/\S+                  # host:owner/repo
    | \w[\w.-]+:(?:/\w|~)\S+               # host:/path, host:~/path
    | \w[\w.-]+:\w\S*\.git                 # host:repo.git
    """,
    re.VERBOSE,
)
_PASSWORD = re.compile(r"^(\w+://[^/:@]*):[^/]*@")
_HOST = re.compile(r"\w+://[^/]*|[^:]*:")
_REF_SEPARATOR = re.compile("(?<!/)@")  # After a slash, @ starts a folder's name.


class Origin(NamedTuple):
    source: str
    ref: str = ""

    @property
    def public(self) -> str:
        """The source as it may be shown and committed, without the token or password that a URL can hold."""
        if self.source.startswith(("http://", "https://")):
            without_user = CREDENTIALS.sub("", self.source, count=1)
            return without_user.partition("?")[0]
        return _PASSWORD.sub(r"\1@", self.source)  # ssh needs its user name.


def parse_origin(text: str, project: Project) -> Origin:
    """Split SOURCE[@REF]. Raise ConfigError if it is neither an address nor a folder."""
    if text.startswith(BUILTIN) or is_remote(text):
        return validate_origin(_parse_address(text))
    origin = _parse_folder(text, project)
    if origin:
        return validate_origin(origin)

    advice = ""
    if text in _bundled_names():
        advice = f" Did you mean {BUILTIN}{text}?"
    elif _GITHUB_SOURCE.fullmatch(GITHUB + text):
        advice = f" Did you mean {GITHUB}{text}?"
    raise ConfigError(f'"{text}" is no folder and no address. {FORMS}{advice}')


def remote_origin(url: str, repository: Path, project: Project) -> Origin | None:
    """Return the origin for the URL of a repository's remote, or None if no lock file could name it."""
    if is_remote(url):
        return validate_origin(Origin(url))
    path = project.env.expanduser(url)
    if ":" in path.partition("/")[0]:  # Git takes it for an address.
        return None
    folder = os.path.abspath(repository / path)
    return validate_origin(Origin(_folder_source(folder, project, typed_absolute=os.path.isabs(path))))


def is_same_source(first: str, second: str, project: Project) -> bool:
    """Tell whether two sources are spellings of one place."""
    return _canonical(first, project) == _canonical(second, project)


def _canonical(source: str, project: Project) -> str:
    if source.startswith(BUILTIN):
        return source
    address = Origin(clone_url(source)).public.removeprefix("file://")
    if not is_remote(address):
        address = os.path.realpath(project.root / address)
    return address.rstrip("/").removesuffix("/.git").removesuffix(".git")


def is_remote(source: str) -> bool:
    return source.startswith(GITHUB) or bool(_GIT_URL.fullmatch(source))


def is_on_this_machine(source: str) -> bool:
    return source.startswith("file://") or not is_remote(source)


def _parse_address(text: str) -> Origin:
    # An @ before the end of the host belongs to a user name.
    host = _HOST.match(text)
    path_start = host.end() if host else 0
    separator = _REF_SEPARATOR.search(text, path_start)
    if not separator:
        return Origin(text)
    return Origin(text[: separator.start()], ref=text[separator.end() :])


def _parse_folder(text: str, project: Project) -> Origin | None:
    # A folder's name may hold an @, so the whole text is tried first, then the part before each @.
    at_signs = [match.start() for match in re.finditer("@", text)]
    for end in [len(text), *at_signs]:
        path = project.env.expanduser(text[:end])
        if not path:
            continue
        folder = os.path.abspath(project.start / path)
        if os.path.isfile(folder) and os.path.basename(folder) in _FILES_FOR_THEIR_FOLDER:
            folder = os.path.dirname(folder).removesuffix("/.claude-plugin")
        if os.path.isdir(folder):
            source = _folder_source(folder, project, typed_absolute=os.path.isabs(path))
            return Origin(source, ref=text[end + 1 :])
    return None


def _folder_source(folder: str, project: Project, *, typed_absolute: bool) -> str:
    """Spell a folder for the lock file, whose relative paths start at the project's root."""
    if typed_absolute and not Path(folder).is_relative_to(project.root):
        return folder
    relative = os.path.relpath(folder, project.root)
    if relative.startswith("."):
        return relative
    return f"./{relative}"


def validate_origin(origin: Origin) -> Origin:
    """Return the origin, or raise ConfigError if the lock file could not hold it."""
    if not is_valid("source", origin.source):
        raise ConfigError(f"The source has a control character in it. {FORMS}")
    if not is_valid("ref", origin.ref):
        raise ConfigError(f'"{origin.ref}" cannot be a ref. Name a branch, a tag or a commit.')
    return origin


def repository_name(origin: Origin, project: Project) -> str:
    source = origin.source
    if source.startswith("."):
        source = str((project.root / source).resolve())
    source = source.rstrip("/").removesuffix("/.git").removesuffix(".git")
    return re.split("[/:]", source)[-1]


def local_folder(source: str, project: Project) -> Path | None:
    """Return the folder that a source names, or None for a remote repository."""
    if source.startswith(BUILTIN):
        return _bundled_folder(source.removeprefix(BUILTIN))
    if is_remote(source):
        return None
    folder = project.root / source
    if not os.path.isdir(folder):
        raise SuperagentError(f'The source "{source}" is no folder here, and no address. {FORMS}')
    return folder.resolve()


def clone_url(source: str) -> str:
    """Return the address that git clones for a remote source."""
    if not source.startswith(GITHUB):
        return source
    match = _GITHUB_SOURCE.fullmatch(source)
    if not match:
        raise ConfigError(
            f'"{source}" names no repository. Write gh:owner/repo, and pick hooks with --names.'
        )
    return f"https://github.com/{match['repository']}.git"


def _bundled_folder(name: str) -> Path:
    names = _bundled_names()
    if name not in names:
        advice = did_you_mean(name, names) or f" There are {', '.join(names)}."
        raise SuperagentError(f'No bundled hook is named "{name}".{advice}')
    return shipped(HOOKS_FOLDER) / name


def _bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in shipped(HOOKS_FOLDER).glob("*/hook.json"))
