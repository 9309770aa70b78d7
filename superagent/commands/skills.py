"""`/skills`, `/skill NAME` and `/skill-NAME`."""

from collections.abc import Iterable
from functools import partial

from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.core.console import Choice, Output, Table
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.hooks.definitions import Skill
from superagent.hooks.skills import skill_text


async def _list(snapshot: CommandContext, text: str) -> Result:
    if not (skills := snapshot.hooks.offers.skills.values()):
        return Output("No skills. An active hook offers one as skills/NAME/SKILL.md.")
    rows = [
        (each.name, each.description + (" (only by command)" if each.user_only else "")) for each in skills
    ]
    return Table(("SKILL", "DESCRIPTION"), rows)


async def _run_named(snapshot: CommandContext, text: str) -> Result:
    skills = snapshot.hooks.offers.skills
    name, *rest = text.split(maxsplit=1) or [""]
    if name not in skills:
        problem = f'There is no skill "{name}".' if name else "Name a skill: /skill NAME [text]."
        raise SuperagentError(f"{problem}{did_you_mean(name, skills) or ' /skills lists them.'}")
    return await _run(skills[name], snapshot, "".join(rest))


async def _run(skill: Skill, snapshot: CommandContext, text: str) -> Result:
    return Prompt(skill_text(skill, text))


def _names(snapshot: CommandContext, words: list[str]) -> list[Choice]:
    skills = () if words else snapshot.hooks.offers.skills.values()
    return [Choice(skill.name, skill.name, skill.description) for skill in skills]


def skill_commands(skills: Iterable[Skill]) -> list[Command]:
    return [
        Command(
            f"skill-{skill.name}", skill.description, partial(_run, skill), schedulable=not skill.user_only
        )
        for skill in skills
    ]


SKILLS = Command("skills", "List the skills.", _list)
SKILL = Command("skill", "Run a skill; /skill-NAME does too.", _run_named, "NAME [TEXT]", complete=_names)
