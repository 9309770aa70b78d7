"""Reads skills: folders that hold a SKILL.md, as the Agent Skills convention has them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.host import Host
from superagent.core.project import HOOKS_FOLDER
from superagent.core.text import JsonObject, clean, folded, join_paragraphs, one_line
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import Skill

MAX_DESCRIPTION = 1024
SKILL_HEADING = 'Skill "'  # How a skill's text begins.
_KEYS = ("name", "description", "disable-model-invocation")


class SkillSet(NamedTuple):
    skills: tuple[Skill, ...]
    warnings: tuple[str, ...]
    watched: tuple[Path, ...]  # A change to one of these means a reload.


def read_skills(*folders: Path) -> SkillSet:
    """Read the skills directly under each folder. One that cannot be read is a warning."""
    skill_folders = [folder / name for folder in folders for name in _candidate_names(folder)]
    return read_skill_folders(skill_folders, watched=folders)


def read_skill_folders(skill_folders: Iterable[Path], watched: Iterable[Path] = ()) -> SkillSet:
    skills: list[Skill] = []
    warnings: list[str] = []
    all_watched = list(watched)
    for folder in skill_folders:
        path = folder / "SKILL.md"
        all_watched.append(path)
        try:
            skill = _read_skill_if_any(path, folder.name)
        except ConfigError as error:
            warnings.append(f"Skill not loaded: {error}")
            continue
        if skill:
            skills.append(skill)
    return SkillSet(tuple(skills), tuple(warnings), tuple(all_watched))


def skill_candidates(folder: Path) -> list[Path]:
    """Return the folders under this one that may hold a skill."""
    return [folder / name for name in _candidate_names(folder)]


def load_skill(skill: Skill, host: Host, arguments: str = "") -> str:
    """Put the skill's own handlers to use, and return what the model reads."""
    if skill.has_hooks:
        host.use_skill(str(skill.path))
    folder = skill.path.parent
    _, body = _read_file(skill.path)
    body = body.strip()
    body = body.replace("${CLAUDE_SKILL_DIR}", str(folder))
    body = body.replace("${CLAUDE_PLUGIN_ROOT}", str(skill.plugin_root or folder.parent.parent))
    heading = f'{SKILL_HEADING}{skill.name}". Its files are in {folder}.'
    if "$ARGUMENTS" in body:
        return join_paragraphs(heading, body.replace("$ARGUMENTS", arguments))
    return join_paragraphs(heading, body, arguments)


def subfolders(folder: Path) -> list[Path]:
    """Return the folders, and the links that should lead to one, by name. Hidden ones are left out."""
    return [folder / entry.name for entry in _subfolder_entries(folder)]


def link_problem(path: Path) -> str:
    """Return a message if the path is a broken link, or an empty string."""
    try:
        path.stat()
    except OSError as error:
        if path.is_symlink():
            return f"{path}: the link to {os.readlink(path)} leads nowhere ({error.strerror}). Fix it."
    return ""


def _candidate_names(folder: Path) -> list[str]:
    return [entry.name for entry in _subfolder_entries(folder) if not _is_exported_link(entry, folder)]


def _is_exported_link(entry: os.DirEntry[str], folder: Path) -> bool:
    """A link from outside the hooks into one was made for another agent. That hook offers the skill here."""
    if not entry.is_symlink():
        return False
    is_inside_a_hook = HOOKS_FOLDER in folder.parts[-4:]
    return not is_inside_a_hook and HOOKS_FOLDER in os.readlink(entry).split("/")


def _read_skill_if_any(path: Path, folder_name: str) -> Skill | None:
    """The file may be named in lower case. A folder without one is no skill, and no fault."""
    try:
        return _read_skill(path, folder_name)
    except ConfigError:
        if os.path.lexists(path):
            raise
    lower_case = path.with_name("skill.md")
    if os.path.lexists(lower_case):
        return _read_skill(lower_case, folder_name)
    problem = link_problem(path.parent)
    if problem:
        raise ConfigError(problem)
    return None


def _read_skill(path: Path, folder_name: str) -> Skill:
    front_matter, body = _read_file(path)
    fields = {folded(key): value for key, value in front_matter.items()}
    name = str(fields.get("name") or folder_name)
    description = str(fields.get("description") or _first_paragraph(body))
    disabled = str(fields.get("disablemodelinvocation") or "no").strip().lower()
    return Skill(
        name=clean("-".join(name.split())),
        description=clean(one_line(description, MAX_DESCRIPTION)),
        path=path,
        # Whatever is not plainly a no hides the skill.
        user_only=disabled not in ("false", "no", "off", "0"),
        has_hooks=bool(fields.get("hooks")),
    )


def _read_file(path: Path) -> tuple[JsonObject, str]:
    return split_front_matter(clean(read_text(path)), path, _KEYS)


def _first_paragraph(body: str) -> str:
    """Return the first paragraph that is no heading, or the first heading if there is nothing else."""
    prose = re.sub(r"^#.*$", "", body[:8000], flags=re.MULTILINE).strip()
    if not prose:
        prose = body.strip("# \n")
    return re.split(r"\n\s*\n", prose, maxsplit=1)[0]


def _subfolder_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            found = [entry for entry in entries if _counts_as_folder(entry)]
    except OSError:
        return []
    return sorted(found, key=lambda entry: entry.name)


def _counts_as_folder(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith("."):
        return False
    if entry.is_symlink():
        return not os.path.isfile(entry)  # A broken link counts, so that it is reported.
    return entry.is_dir()
