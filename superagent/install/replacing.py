"""The checks and the question before an installed hook is replaced by another version."""

import os

from superagent.authoring.repository import HookFolder, safe_git
from superagent.core.console import Output, confirm
from superagent.core.errors import SuperagentError
from superagent.hooks.hub import HookHub
from superagent.install.adding import WARNING
from superagent.install.placing import is_leftover
from superagent.install.staging import Stage, StagedHook


async def require_replaceable(folder: HookFolder) -> None:
    """Raise SuperagentError if replacing the folder would lose work."""
    if not os.path.lexists(folder.path) or is_leftover(folder):
        return
    if not folder.has_own_repository():
        raise SuperagentError(
            f"{folder.path} differs from its source, and Superagent did not put it there. "
            "Move it away, or take its entry out of the lock file."
        )
    work = await folder.unsaved_work(include_untracked=False)
    if work:
        raise SuperagentError(
            f'Hook "{folder.path.name}" has {work}, which would be lost. Undo it, or move the folder.'
        )


async def preview_change(stage: Stage, staged: StagedHook) -> str:
    """Return the diff from the installed version, followed by what the new one would run."""
    installed = HookFolder.in_project(stage.project, staged.name)
    diff = ""
    if not stage.is_in_place(staged) and installed.has_own_repository():
        git = safe_git(staged.folder, stage.project.env)
        await git.run("fetch", "--quiet", "--no-tags", str(installed.path), "HEAD")
        # Without `--text`, the new version's .gitattributes could hide a script's changes.
        options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text")
        diff = await git.run("diff", *options, "FETCH_HEAD", "HEAD", "--")
    return f"{diff}\n{stage.describe(staged)}".lstrip("\n")


async def require_approval(hub: HookHub, question: str, preview: str, *, yes: bool) -> None:
    detail = Output(preview, "diff")
    if yes:
        hub.console.show(detail)
    elif not hub.console.interactive:
        hub.console.show(detail)
        raise SuperagentError("Nothing was changed, as nobody is there to agree. Pass --yes.")
    elif not await confirm(hub.console, f"{WARNING} {question}", detail):
        raise SuperagentError("Nothing was changed.")
