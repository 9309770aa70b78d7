"""The file in which `SessionStart` hooks of Claude Code's format set variables for the bash tool."""

import os
from pathlib import Path

from superagent.core.project import Project

VARIABLE = "CLAUDE_ENV_FILE"

_THIS_RUN = os.urandom(8).hex()  # Sub-agents share the file, and no other process does.


def session_env_path(project: Project) -> Path:
    return project.state_folder / "session-env" / f"{_THIS_RUN}.sh"
