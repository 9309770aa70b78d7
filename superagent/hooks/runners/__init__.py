"""Executes what a tool, command or handler names."""

from superagent.hooks.records import Action, Program, Request
from superagent.hooks.runners.process import run_cold
from superagent.processes import Completed
from superagent.project import Project


class Runners:
    def __init__(self, project: Project) -> None:
        self._project = project

    async def run(self, action: Action, request: Request) -> Completed:
        """Every way of going wrong is in the result; only cancellation raises."""
        if isinstance(action, Program):
            return await run_cold(action, request, self._project)
        return await action.run(request)
