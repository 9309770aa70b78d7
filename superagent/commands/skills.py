"""`/skills`, `/skill NAME` and `/skill-NAME`."""

from collections.abc import Iterable
from functools import partial

from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.hooks.definitions import Skill
from superagent.hooks.skills import skill_text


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
    if name not in skills:
        hint = did_you_mean(name, skills) or " /skills lists them."
        raise SuperagentError(f'There is no skill "{name}".{hint}')
    return await _run(skills[name], context, "".join(rest))


async def _run(skill: Skill, context: CommandContext, text: str) -> Result:
    return Prompt(skill_text(skill, text))


def _complete(context: CommandContext, words: list[str]) -> list[Choice]:
    if words:
        return []
    skills = context.hooks.offers.skills.values()
    return [Choice(skill.name, skill.name, skill.description) for skill in skills]


def skill_commands(skills: Iterable[Skill]) -> list[Command]:
    """Return a `/skill-NAME` command for each skill."""
    return [
        Command(
            name=f"skill-{skill.name}",
            description=skill.description,
            run=partial(_run, skill),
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
