from tests.support.files import git


def snapshot(project):
    """Everything that a refused or undone command must leave as it was."""
    files = {}
    for path in project.hooks_folder.rglob("*"):
        relative = path.relative_to(project.hooks_folder)
        if path.is_file() and not relative.parts[0].startswith(".installing-"):
            files[str(relative)] = path.read_bytes()
    history = sorted(project.state_folder.glob("history/*"))
    return files, git(project.root, "ls-files", "--stage"), history


def tracked(project):
    return git(project.root, "ls-files", "--", "internal-hooks").replace("internal-hooks/", "").splitlines()
