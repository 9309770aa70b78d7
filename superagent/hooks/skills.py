"""Reads skills: folders that hold a SKILL.md, as the Agent Skills convention has them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.project import HOOKS_FOLDER
from superagent.core.text import clean, folded, one_line
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import Skill

MAX_DESCRIPTION = 1024
_KEYS = ("name", "description", "disable-model-invocation")


class SkillSet(NamedTuple):
    skills: tuple[Skill, ...]
    warnings: tuple[str, ...]
    watched: tuple[Path, ...]


def read_skills(*folders: Path) -> SkillSet:
    """The skills directly under each folder. One that cannot be read is a warning."""
    skills, warnings, watched = list[Skill](), list[str](), list(folders)
    for folder in folders:
        for name in _candidate_names(folder):
            path = folder.joinpath(name, "SKILL.md")
            watched.append(path)
            try:
                skills.append(_read_skill(path, name, warnings))
            except ConfigError as error:
                skills += _second_try(path, str(error), warnings)
    return SkillSet(tuple(skills), tuple(warnings), tuple(watched))


def _second_try(path: Path, problem: str, warnings: list[str]) -> list[Skill]:
    """The file may be named in lower case. A folder without one is no skill, and no fault."""
    if not os.path.lexists(path):
        problem = link_problem(path.parent)
        if os.path.lexists(lower := path.with_name("skill.md")):
            try:
                return [_read_skill(lower, path.parent.name, warnings)]
            except ConfigError as error:
                problem = str(error)
    if problem:
        warnings.append(f"Skill not loaded: {problem}")
    return []


def skill_candidates(folder: Path) -> list[Path]:
    return [folder / name for name in _candidate_names(folder)]


def _candidate_names(folder: Path) -> list[str]:
    """Outside the hooks, a link into one was exported for another agent. That hook offers the skill here."""
    return [
        entry.name
        for entry in _subfolders(folder)
        if not entry.is_symlink()
        or HOOKS_FOLDER in folder.parts[-4:]
        or HOOKS_FOLDER not in os.readlink(entry).split("/")
    ]


def _read_skill(path: Path, folder_name: str, warnings: list[str]) -> Skill:
    written, body = split_front_matter(clean(read_text(path)), path, _KEYS)
    fields = {folded(key): value for key, value in written.items()}
    if fields.get("hooks"):
        warnings.append(f"{path}: hooks: Superagent runs no hooks of a skill. Move them to the settings.")
    name = "-".join(str(fields.get("name") or folder_name).split())
    description = str(fields.get("description") or _first_paragraph(body))
    # Whatever is not plainly a no hides the skill.
    hiding = str(fields.get("disablemodelinvocation") or "no").strip().lower()
    user_only = hiding not in ("false", "no", "off", "0")
    return Skill(clean(name), clean(one_line(description, MAX_DESCRIPTION)), path, user_only)


def skill_text(skill: Skill, arguments: str = "") -> str:
    """What the model reads when it, or the user, runs the skill."""
    body = split_front_matter(clean(read_text(skill.path)), skill.path, _KEYS)[1].strip()
    for name, folder in (("SKILL_DIR", skill.path.parent), ("PLUGIN_ROOT", skill.path.parent.parent.parent)):
        body = body.replace(f"${{CLAUDE_{name}}}", str(folder))
    if "$ARGUMENTS" in body:
        body, arguments = body.replace("$ARGUMENTS", arguments), ""
    heading = f'Skill "{skill.name}". Its files are in {skill.path.parent}.'
    return "\n\n".join(filter(None, (heading, body, arguments)))


def _first_paragraph(body: str) -> str:
    prose = re.sub(r"^#.*$", "", body[:8000], flags=re.MULTILINE).strip() or body.strip("# \n")
    return re.split(r"\n\s*\n", prose, maxsplit=1)[0]


def subfolders(folder: Path) -> list[Path]:
    """Folders and links that should lead to one, by name. Hidden ones are left out."""
    return [folder / entry.name for entry in _subfolders(folder)]


def _subfolders(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            found = [
                entry
                for entry in entries
                if not entry.name.startswith(".")
                and (not os.path.isfile(entry) if entry.is_symlink() else entry.is_dir())
            ]
    except OSError:
        return []
    return sorted(found, key=lambda entry: entry.name)


def link_problem(path: Path) -> str:
    try:
        path.stat()
    except OSError as error:
        if path.is_symlink():
            return f"{path}: the link to {os.readlink(path)} leads nowhere ({error.strerror}). Fix it."
    return ""
