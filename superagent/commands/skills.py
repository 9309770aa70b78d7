"""`/skills`, `/skill NAME`, and each skill's own command."""

from collections.abc import Collection, Iterable
from functools import partial

from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.hooks.definitions import Skill
from superagent.hooks.naming import find_named
from superagent.hooks.skills import load_skill


async def _list(context: CommandContext, text: str) -> Result:
    rows = []
    for skill in context.hooks.offers.skills.values():
        description = skill.description
        if skill.user_only:
            description += " (only by command)"
        rows.append((skill.name, description))
    if not rows:
        return Output("No skills. An active hook offers one as skills/NAME/SKILL.md.")
    return Table(("SKILL", "DESCRIPTION"), rows)


async def _run_named(context: CommandContext, text: str) -> Result:
    skills = context.hooks.offers.skills
    if not text.strip():
        raise SuperagentError("Name a skill: /skill NAME [text]. /skills lists them.")
    name, *rest = text.split(maxsplit=1)
    skill = find_named(skills, name)
    if skill is None:
        hint = did_you_mean(name, skills) or " /skills lists them."
        raise SuperagentError(f'There is no skill "{name}".{hint}')
    return await _run(skill, context, "".join(rest))


async def _run(skill: Skill, context: CommandContext, text: str) -> Result:
    return Prompt(load_skill(skill, context.host, text))


def _complete(context: CommandContext, words: list[str]) -> list[Choice]:
    if words:
        return []
    skills = context.hooks.offers.skills.values()
    return [Choice(skill.name, skill.name, skill.description) for skill in skills]


def skill_commands(skills: Iterable[Skill], taken: Collection[str]) -> list[Command]:
    """Return a `/skill-NAME` command for each skill. It is `/NAME` and `/PLUGIN:NAME` too, unless `taken`."""
    return [
        Command(
            name=f"skill-{skill.name}",
            description=skill.description,
            run=partial(_run, skill),
            aliases=tuple(name for name in dict.fromkeys((skill.name, *skill.aliases)) if name not in taken),
            schedulable=not skill.user_only,
        )
        for skill in skills
    ]


SKILLS = Command("skills", "List the skills.", _list)
SKILL = Command(
    "skill",
    "Run a skill; /skill-NAME does too.",
    _run_named,
    usage="NAME [TEXT]",
    complete=_complete,
)
