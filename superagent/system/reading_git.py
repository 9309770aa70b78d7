"""Makes sure that a git command which looks read-only is: its configuration can have it run programs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project, git_folder, git_root
from superagent.system.git import REPOSITORY_VARIABLES, Git, GitError

CHECK_SECONDS = 2

_RUNS_A_PROGRAM = lazy_regex(
    r"core\.fsmonitor|diff\.external|diff\..+\.(?:command|textconv)|filter\..+\.(?:clean|smudge|process)"
    r"|log\.showsignature|extensions\.partialclone|remote\..+\.promisor"  # A partial clone fetches.
)
_SIGNATURE_FORMAT = lazy_regex(r"%[-+ ]?G")
_OFF = ("false", "no", "off", "0")
# These also reach the git that runs in a submodule.
_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "diff.submodule": "short"}


def git_only_reads(folder: str, project: Project) -> bool:
    """Return whether git, started in this folder, uses the project's own repository and runs no program."""
    if any(name in project.env for name in (*REPOSITORY_VARIABLES, "GIT_EXTERNAL_DIFF")):
        return False
    git = Git(Path(folder), project.env, timeout=CHECK_SECONDS)
    try:
        top = os.fsdecode(git.output("rev-parse", "--show-toplevel")).removesuffix("\n")
        listing = os.fsdecode(git.output("config", "--list", "--show-scope", "-z")).split("\0")
    except GitError:
        return False
    if top != str(project.root) or git_root(Path(folder)) != project.root:
        return False
    return not any(
        _runs_a_program(scope, entry) for scope, entry in zip(listing[::2], listing[1::2], strict=False)
    )


def _runs_a_program(scope: str, entry: str) -> bool:
    key, _, value = entry.partition("\n")
    if key.startswith(("pretty.", "format.pretty")):
        return bool(_SIGNATURE_FORMAT.search(value))
    if key.startswith("filter.lfs.") and scope in ("system", "global"):
        return False  # Git's installers set it up for everybody.
    if key in ("core.fsmonitor", "log.showsignature") and value.lower() in _OFF:
        return False
    return bool(_RUNS_A_PROGRAM.fullmatch(key))


@contextmanager
def variables_for_reading(folder: str, project: Project, *, diffs: bool) -> Iterator[dict[str, str]]:
    """Yield the variables under which git leaves even its index alone."""
    variables = {"GIT_OPTIONAL_LOCKS": "0"}
    first = 0
    if project.env.get("GIT_CONFIG_COUNT", "").isdecimal():
        first = int(project.env["GIT_CONFIG_COUNT"])
    for number, (key, value) in enumerate(_SETTINGS.items(), first):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
    variables["GIT_CONFIG_COUNT"] = str(first + len(_SETTINGS))

    git_data = git_folder(project.root)
    is_redirected = any(name in project.env for name in REPOSITORY_VARIABLES)
    if not diffs or git_data is None or is_redirected or git_root(Path(folder)) != project.root:
        yield variables
        return
    import shutil
    from tempfile import TemporaryDirectory

    # `git diff` refreshes the index whatever it is told, so it gets a copy.
    with TemporaryDirectory(prefix="superagent-") as scratch:
        with suppress(FileNotFoundError):
            variables["GIT_INDEX_FILE"] = shutil.copy2(git_data / "index", scratch)
        yield variables
