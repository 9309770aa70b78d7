"""Shift+Tab, which cycles the permission mode."""

import asyncio

from superagent.agent.agent import Agent
from superagent.core.console import Note
from superagent.hooks.event_table import Event
from superagent.permissions.modes import Mode
from superagent.system.background import Background

_NAMES = ("permissions",)


class ModeKey:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._switches = Background(agent.console, "mode switch")
        self._one_at_a_time = asyncio.Lock()
        self._cycle = [Mode.DEFAULT, Mode.ACCEPT_EDITS, Mode.PLAN]
        # Only where the session began so. Otherwise one key press too many would end the questions.
        if agent.permissions.mode in (Mode.AUTO, Mode.BYPASS):
            self._cycle.append(agent.permissions.mode)

    def next_mode(self) -> Mode:
        mode = self._agent.permissions.mode
        if mode not in self._cycle[:-1]:
            return self._cycle[0]
        return self._cycle[self._cycle.index(mode) + 1]

    def switch_during_turn(self) -> None:
        self._switches.start(self._switch())

    async def finish(self) -> None:
        """Wait for the switches that are under way."""
        await self._switches.finish()

    async def _switch(self) -> None:
        """Hooks see it as the /permissions command."""
        agent = self._agent
        async with self._one_at_a_time:
            mode = self.next_mode()
            fields = {"command": f"/permissions {mode}", "name": "permissions", "args": mode.value}
            verdict = await agent.fire(Event.PRE_COMMAND, fields, _NAMES)
            if verdict.decision in ("deny", "ask"):
                agent.console.show(
                    Note(f"The mode stays {agent.permissions.mode}. {verdict.reason}", "warning")
                )
                return
            agent.permissions.mode = mode
            agent.console.show(Note(f"permission: {mode}"))
            await agent.fire(Event.POST_COMMAND, fields, _NAMES)
