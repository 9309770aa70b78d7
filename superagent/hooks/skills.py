"""Reads skills: folders that hold a SKILL.md, as the Agent Skills convention has them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from superagent.documents import read_text, split_front_matter
from superagent.errors import ConfigError
from superagent.hooks.records import Skill
from superagent.project import HOOKS_FOLDER
from superagent.text import clean, folded, one_line

MAX_DESCRIPTION = 1024
_KEYS = ("name", "description", "disable-model-invocation")


class SkillShelf(NamedTuple):
    skills: tuple[Skill, ...]
    warnings: tuple[str, ...]
    watched: tuple[Path, ...]


def read_skills(*folders: Path) -> SkillShelf:
    """The skills directly under each folder. One that cannot be read is a warning."""
    skills, warnings, watched = [], [], list(folders)
    for folder in folders:
        for child in skill_candidates(folder):
            path = child / "SKILL.md"
            watched.append(path)
            try:
                if problem := link_problem(child):
                    raise ConfigError(problem)
                if os.path.lexists(path) or os.path.lexists(path := child / "skill.md"):
                    skills.append(read_skill(path))
            except ConfigError as error:
                warnings.append(f"Skill not loaded: {error}")
    return SkillShelf(tuple(skills), tuple(warnings), tuple(watched))


def skill_candidates(folder: Path) -> list[Path]:
    """Outside the hooks, a link into one was exported for another agent. That hook offers the skill here."""
    if HOOKS_FOLDER in folder.parts[-4:]:
        return subfolders(folder)
    return [
        child
        for child in subfolders(folder)
        if not (child.is_symlink() and HOOKS_FOLDER in child.readlink().parts)
    ]


def read_skill(path: Path) -> Skill:
    written, body = split_front_matter(clean(read_text(path)), path, _KEYS)
    fields = {folded(key): value for key, value in written.items()}
    name = re.sub(r"\s+", "-", str(fields.get("name") or path.parent.name).strip())
    description = str(fields.get("description") or _first_paragraph(body))
    # Whatever is not plainly a no hides the skill.
    user_only = str(fields.get("disablemodelinvocation") or "no").strip().lower() not in (
        "false",
        "no",
        "off",
        "0",
    )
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
    try:
        with os.scandir(folder) as entries:
            names = [
                entry.name
                for entry in entries
                if not entry.name.startswith(".")
                and (not os.path.isfile(entry) if entry.is_symlink() else entry.is_dir())
            ]
    except OSError:
        return []
    return [folder / name for name in sorted(names)]


def link_problem(path: Path) -> str:
    try:
        path.stat()
    except OSError as error:
        if path.is_symlink():
            return f"{path}: the link to {os.readlink(path)} leads nowhere ({error.strerror}). Mend it."
    return ""
