"""`.claude/commands`, in the project and in the user's home."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from superagent.core.project import Project
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.formats.places import home_and_project
from superagent.hooks.new_parts import with_new_parts
from superagent.hooks.skills import SkillSet

NAME = "claude commands"

_THIS_FORMAT: Format = sys.modules[__name__]


def discover(project: Project) -> Iterator[Source]:
    for name, folder in home_and_project(project, ".claude/commands"):
        if any(folder.rglob("*.md")):
            yield Source(name, folder, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    no_skills = SkillSet(skills=(), warnings=(), watched=())
    return read_commands_hook(source, project, command_paths=[source.path], skill_set=no_skills)


def read_commands_hook(
    source: Source, project: Project, *, command_paths: Iterable[Path], skill_set: SkillSet
) -> Hook:
    """Return a hook that offers the skills, and the Markdown commands among them and at the paths."""
    from superagent.hooks.formats.claude.environment import read_claude_env
    from superagent.hooks.formats.claude.front_matter_hooks import front_matter_parts
    from superagent.hooks.formats.claude.markdown import read_commands

    claude_env = read_claude_env(source, project)
    markdown = read_commands(command_paths, claude_env, skill_set.skills)
    hook = Hook(
        source.name,
        commands=markdown.commands,
        skills=skill_set.skills,
        warnings=(*skill_set.warnings, *markdown.warnings),
        code=markdown.code,
        watched=(*skill_set.watched, *markdown.watched, *claude_env.watched),
    )
    return with_new_parts(hook, front_matter_parts(hook, markdown.with_hooks, claude_env))


def with_skill_hooks(hook: Hook, source: Source, project: Project) -> Hook:
    """Add the handlers in the skills' front matter, which are in Claude Code's format whatever the hook's."""
    if not any(skill.has_hooks for skill in hook.skills):
        return hook
    from superagent.hooks.formats.claude.environment import read_claude_env
    from superagent.hooks.formats.claude.front_matter_hooks import front_matter_parts

    claude_env = read_claude_env(source, project)
    if hook.folder:
        claude_env = replace(claude_env, folder=hook.folder, owner=hook.owner)
    return with_new_parts(hook, front_matter_parts(hook, (), claude_env))
