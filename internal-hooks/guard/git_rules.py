"""Rules for git commands that lose work or history."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from call import Call, git_subcommand
from scope import Scope
from verdict import Verdict, ask, deny

MAIN_BRANCHES = {"main", "master", "trunk"}
WHOLE_TREE = {".", "./", ":/", "*"}
FILE_NAME = r"\.(py|[jt]sx?|json|go|rs|c|h|cpp|java|rb|php|sh|md|txt|ya?ml|toml|lock|html|css|sql)$"
# Each subcommand's options that take a value: `-cfeature` names a branch, and holds no `-f`.
VALUED = {
    "branch": "-u --set-upstream-to --sort --format",
    "checkout": "-b -B --orphan --conflict",
    "clean": "-e --exclude",
    "push": "-o --push-option --repo",
    "restore": "-s --source",
    "switch": "-c -C --create --force-create --orphan",
    "tag": "-m -F -u -n --message",
    "update-ref": "-m",
}
# Git accepts a long option's prefix, such as `--har`.
LONG_OPTIONS = ("--hard", "--force", "--delete", "--mirror", "--dry-run", "--discard-changes", "--worktree")
DRY_RUN_BY_N = {"push", "clean", "rm", "prune", "reflog", "read-tree", "notes"}
FORCE = ("-f", "--force")

DISCARDS = "discards uncommitted changes"
DESTROYS_UNREACHABLE = "removes the way back to lost commits"
REWRITES = "rewrites the whole history"
MOVES_BRANCH = "overwrites a branch, which can lose its commits"
# A subcommand with its first operand, the options that make it lose work (none: always), and the loss.
LOSSES = {
    "reset": (("--hard", "--merge"), DISCARDS),
    "checkout": (FORCE, DISCARDS),
    "switch": ((*FORCE, "--discard-changes"), DISCARDS),
    "checkout-index": (FORCE, DISCARDS),
    "read-tree": (("--reset",), DISCARDS),
    "worktree remove": (FORCE, "deletes a worktree with its uncommitted changes"),
    "submodule deinit": (FORCE, DISCARDS),
    "submodule update": (FORCE, DISCARDS),
    "stash drop": ((), "deletes stashed work"),
    "stash clear": ((), "deletes stashed work"),
    "tag": (("-d", "--delete", *FORCE), "deletes or moves a tag"),
    "update-ref": (("-d", "--delete", "--stdin"), "deletes a reference without any check"),
    "reflog expire": ((), DESTROYS_UNREACHABLE),
    "reflog delete": ((), DESTROYS_UNREACHABLE),
    "reflog drop": ((), DESTROYS_UNREACHABLE),
    "prune": ((), DESTROYS_UNREACHABLE),
    "notes remove": ((), "deletes notes"),
    "lfs prune": ((), "deletes local copies of large files"),
    "filter-branch": ((), REWRITES),
    "filter-repo": ((), REWRITES),
}


class GitCall(Call):
    """A git subcommand that knows which of its options take a value."""

    def __init__(self, call: Call) -> None:
        subcommand = git_subcommand(call)
        super().__init__([subcommand.program, *map(_spell_out, subcommand.args)])
        self.valued = VALUED.get(self.program, "")
        self.names = self.operands(self.valued)

    def given(self, *options: str) -> bool:
        return self.has(*options, valued=self.valued)


def _spell_out(arg: str) -> str:
    matches = [option for option in LONG_OPTIONS if option.startswith(arg)]
    if len(arg) > len("--x") and len(matches) == 1:
        return matches[0]
    return arg


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    git = GitCall(call)
    if git.given("--dry-run", "--help", "-h", "--analyze"):
        return
    if git.program in DRY_RUN_BY_N and git.given("-n"):
        return
    if git.program == "push":
        yield from _judge_push(git)
        return
    loss = _listed_loss(git) or _file_loss(git, scope) or _history_loss(git)
    if loss:
        yield ask(f"This `git {git.program}` {loss}.")


def shell_lines(call: Call) -> list[str]:
    """Return the shell commands that git is asked to run."""
    git = git_subcommand(call)
    if git.program == "rebase":
        return git.values("-x", "--exec")
    inner = Call(git.after_options())
    if (git.program, inner.program) in (("submodule", "foreach"), ("bisect", "run")):
        return [" ".join(inner.after_options())]
    for setting in call.values("-c"):
        name, _, expansion = setting.partition("=")
        if name == f"alias.{git.program}":
            line = " ".join([expansion, *git.args])
            if line.startswith("!"):
                return [line[1:]]
            return [f"git {line}"]
    return []


def _judge_push(git: GitCall) -> Iterator[Verdict]:
    forced = git.given(*FORCE, "--mirror")
    deleting = git.given("-d", "--delete", "--prune")
    lost = [ref for ref in git.names[1:] if forced or deleting or ref.startswith(("+", ":"))]
    for refspec in lost:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if branch in MAIN_BRANCHES:
            yield deny(f"This push would overwrite or delete the remote's {branch} branch.")
    if lost or forced or deleting or git.given("--force-with-lease"):
        yield ask("A forced or deleting push can discard commits on the remote.")


def _listed_loss(git: GitCall) -> str | None:
    for name in (git.program, " ".join([git.program, *git.names[:1]])):
        if name in LOSSES:
            options, loss = LOSSES[name]
            if not options or git.given(*options):
                return loss
    return None


def _file_loss(git: GitCall, scope: Scope) -> str | None:
    if git.program == "checkout" and _checks_out_files(git, scope):
        return DISCARDS
    if git.program == "restore":
        only_unstages = git.given("-S", "--staged") and not git.given("-W", "--worktree")
        names_files = git.names or git.given("--pathspec-from-file")
        if names_files and not only_unstages and not _resolves_conflict(git):
            return DISCARDS
    if git.program == "clean" and git.given(*FORCE, "-d", "-x", "-X") and not git.given("-i"):
        return "deletes untracked files for good"
    if git.program == "rm" and git.given(*FORCE) and not git.given("--cached"):
        return "deletes files with their uncommitted changes"
    return None


def _resolves_conflict(git: GitCall) -> bool:
    return git.given("--ours", "--theirs") and WHOLE_TREE.isdisjoint(git.names)


def _checks_out_files(git: GitCall, scope: Scope) -> bool:
    if git.given("-b", "-B", "--orphan") or _resolves_conflict(git):
        return False
    if "--" in git.args[:-1] or len(git.names) > 1 or git.given("--pathspec-from-file"):
        return True
    # A single name is a branch, unless it can only be a path or it names a file.
    for name in git.names:
        if "*" in name or name.startswith((".", ":/")) or name.endswith("/"):
            return True
        is_branch = os.path.isfile(os.path.join(scope.project, ".git/refs/heads", name))
        is_file = os.path.lexists(scope.path(name)) or re.search(FILE_NAME, name)
        if is_file and not is_branch:
            return True
    return False


def _history_loss(git: GitCall) -> str | None:
    if git.program == "branch":
        if git.given("-D") or (git.given(*FORCE) and git.given("-d", "--delete")):
            return "deletes a branch even if it is not merged"
        # `git branch -M main` is how a new repository names its first branch.
        if git.given(*FORCE) or (git.given("-M", "-C") and len(git.names) > 1):
            return MOVES_BRANCH
    if git.program in ("checkout", "switch"):
        reset_branches = git.values("-B", "-C", "--force-create")
        if MAIN_BRANCHES.intersection(reset_branches):
            return MOVES_BRANCH
    if git.program == "update-ref" and git.names:
        branch = git.names[0].removeprefix("refs/heads/")
        if branch == "HEAD" or branch in MAIN_BRANCHES:
            return MOVES_BRANCH
    if git.program == "gc" and {"now", "all"}.intersection(git.values("--prune")):
        return DESTROYS_UNREACHABLE
    if git.program == "lfs" and git.names[:2] in (["migrate", "import"], ["migrate", "export"]):
        return REWRITES
    return None
