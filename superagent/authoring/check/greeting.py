"""Finds a template's README or skill that still describes the greeting after the code has changed."""

from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.generated import source_files
from superagent.authoring.repository import HookFolder
from superagent.authoring.shipped import shipped
from superagent.core.project import Project
from superagent.core.text import decode
from superagent.hooks.definitions import Hook
from superagent.system.git import GitError

_TEMPLATE_PHRASES = ("that greets someone. Replace", "Greet someone with the")
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".ts", ".mts", ".sh", ".go", ".rs")


def stale_greetings(hook: Hook, project: Project) -> Iterator[str]:
    if hook.folder is None:
        return
    pages = [hook.folder / "README.md", *(skill.path for skill in hook.skills)]
    stale = [page for page in pages if _describes_the_greeting(page)]
    if not stale or _has_template_code(hook.name, HookFolder(hook.folder, project.env)):
        return
    for page in stale:
        advice = "Say what the hook does now."
        if page.name != "README.md":
            advice = "The model reads it, so rewrite it or delete it."
        shown = project.display(page)
        yield f"{shown} still describes the template's greeting, but the code has changed. {advice}"


def _describes_the_greeting(page: Path) -> bool:
    if not page.is_file():
        return False
    text = decode(page.read_bytes())
    return any(phrase in text for phrase in _TEMPLATE_PHRASES)


def _has_template_code(name: str, folder: HookFolder) -> bool:
    code = [path for path in source_files(folder.path) if path.suffix in _CODE_SUFFIXES and path.is_file()]
    if not any(b"Hello, " in path.read_bytes() for path in code):
        return False
    return all(_is_as_shipped(path, name) or _is_as_first_committed(path, folder) for path in code)


def _is_as_shipped(path: Path, name: str) -> bool:
    for template in shipped("templates").rglob(f"*{path.suffix}"):
        if template.read_bytes().replace(b"{{name}}", name.encode()) == path.read_bytes():
            return True
    return False


def _is_as_first_committed(path: Path, folder: HookFolder) -> bool:
    """Another release may have made the hook, from templates that differ from ours."""
    if not folder.has_own_repository():
        return False
    try:
        first_commit = decode(folder.git.output("rev-list", "--max-parents=0", "-1", "HEAD")).strip()
        original = folder.git.output("cat-file", "blob", f"{first_commit}:{path.relative_to(folder.path)}")
    except GitError:  # The file is newer than that commit, or there is no commit.
        return False
    return original == path.read_bytes()
