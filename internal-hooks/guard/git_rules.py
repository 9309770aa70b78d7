"""Rules for git commands that lose work."""

from __future__ import annotations

from collections.abc import Iterator

from call import Call, git_subcommand
from verdict import Verdict, ask, deny

MAIN_BRANCHES = {"main", "master", "trunk"}
WHOLE_TREE = {".", "./", ":/", "*"}


def judge(call: Call) -> Iterator[Verdict]:
    if call.program != "git":
        return
    git = git_subcommand(call)
    if git.program == "push":
        yield from _judge_push(git)
        return
    loss = _local_loss(git)
    if loss:
        yield ask(f"This `git {git.program}` {loss}.")


def _judge_push(git: Call) -> Iterator[Verdict]:
    if git.has("-n", "--dry-run"):
        return
    refspecs = git.operands("-o --push-option")[1:]
    forced = git.has("-f", "--force", "--mirror")
    deleting = git.has("-d", "--delete", "--prune")
    lost = [ref for ref in refspecs if forced or deleting or ref.startswith(("+", ":"))]
    for refspec in lost:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if branch in MAIN_BRANCHES:
            yield deny(f"This push would overwrite or delete the remote's {branch} branch.")
    if lost or forced or deleting or git.has("--force-with-lease"):
        yield ask("A forced or deleting push can discard commits on the remote.")


def _local_loss(git: Call) -> str | None:
    name = git.program
    operands = git.operands()
    forced = git.has("-f", "--force", "--discard-changes")
    whole_tree = not WHOLE_TREE.isdisjoint(operands)
    only_unstages = git.has("-S", "--staged") and not git.has("-W", "--worktree")
    if (
        (name == "reset" and git.has("--hard"))
        or (name in ("checkout", "switch") and (forced or whole_tree))
        or (name == "restore" and whole_tree and not only_unstages)
    ):
        return "discards uncommitted changes"
    if name == "clean" and forced and not git.has("-n", "--dry-run"):
        return "deletes untracked files for good"
    if name == "branch" and (git.has("-D") or (forced and git.has("-d", "--delete"))):
        return "deletes a branch even if it is not merged"
    if name == "stash" and operands[:1] in (["drop"], ["clear"]):
        return "deletes stashed work"
    if name == "reflog" and operands[:1] in (["expire"], ["delete"]):
        return "removes the way back to lost commits"
    if name in ("filter-branch", "filter-repo"):
        return "rewrites the whole history"
    return None
