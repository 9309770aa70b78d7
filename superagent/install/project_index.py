"""What the project's own repository records about its hooks."""

from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.hooks.gitlinks import stray_gitlinks
from superagent.hooks.loading.lock_file import lock_path
from superagent.install.transaction import Transaction
from superagent.system.git_index import GitIndex


def project_index(project: Project) -> GitIndex | None:
    """Return the index of the repository that holds the project, or None if there is none."""
    repository = git_root(project.root)
    if repository is None:
        return None
    return GitIndex(repository, project.env)


def is_submodule(project: Project, name: str) -> bool:
    index = project_index(project)
    if index is None:
        return False
    path = index.relative(project.hooks_folder / name)
    is_gitlink = any(entry.is_gitlink and entry.path == path for entry in index.entries(path))
    return is_gitlink and name not in stray_gitlinks(project)


def stage_lock(project: Project, index: GitIndex, change: Transaction) -> None:
    """Stage the lock file and the .gitignore beside it."""
    for file in (lock_path(project), project.hooks_folder / ".gitignore"):
        path = index.relative(file)
        if file.exists():
            refuse_ignored(index.ignore_rule(path), path)
        change.remember_index(index, path)
        index.stage([path])


def untrack_hook(project: Project, name: str, index: GitIndex, change: Transaction) -> None:
    """Take a hook's gitlink or files out of the index. The files stay."""
    path = index.relative(project.hooks_folder / name)
    change.remember_index(index, path)
    index.untrack(path)


def refuse_ignored(rule: str, path: str) -> None:
    """Raise SuperagentError if there is a rule, which keeps a file that teammates need out of git."""
    if rule:
        raise SuperagentError(
            f"Git ignores {path}, so teammates would not get it. The rule is {rule}\n"
            "Remove that rule, or add an exception that starts with ! below it."
        )
