"""`/init`."""

from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.core.text import join_paragraphs

TASK = """\
Write an AGENTS.md in the project's root, for coding agents that are new to this project.
First read the README, the build and CI files, any instructions for other agents, and some code and tests.
Include the commands to build, lint, test and run a single test, the layout, and the conventions and traps \
that the code does not make obvious. Write only what you have seen, in about 40 lines, with no general advice.
If AGENTS.md exists, improve it and keep what is still true.
Only the first of AGENT.md, AGENTS.md and CLAUDE.md is loaded. So if CLAUDE.md exists, import it with the \
line "@CLAUDE.md" and do not repeat it. If AGENT.md exists, add the line "@AGENTS.md" to it."""


async def _init(context: CommandContext, wishes: str) -> Result:
    return Prompt(join_paragraphs(TASK, wishes))


INIT = Command(
    "init",
    "Have the model write an AGENTS.md for this project.",
    _init,
    usage="[WISHES]",
    yields_to_hooks=True,
)
