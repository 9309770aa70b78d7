"""What happens around every run: the hook gets its data folder, and its output loses the secrets."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.secrets import Secrets
from superagent.hooks.config.keys import Owner
from superagent.hooks.config.values import DATA_VARIABLE, data_folder, how_to_set, missing_keys
from superagent.hooks.definitions import Request
from superagent.system.processes import LineListener, ProcessResult
from superagent.system.storage import make_private_folder


def get_ready(owner: Owner, request: Request, project: Project) -> str:
    """Make the hook's data folder. Return why the hook cannot start, or an empty string."""
    if DATA_VARIABLE not in request.overrides:
        folder = data_folder(project.state_folder, owner.name)
        if not os.path.isdir(folder):
            with suppress(OSError):  # A read-only home must not stop a hook that keeps no state.
                make_private_folder(Path(folder))
    if not owner.keys:
        return ""
    try:
        missing = missing_keys(owner, project)
    except ConfigError as error:
        return f"did not start, as its config cannot be read. {str(error).removesuffix('.')}"
    for key in missing:
        if key.variable not in request.overrides and not owner.runs_without_values:
            return f"did not start, as it {how_to_set(owner, key)}"
    return ""


def with_masked_listeners(request: Request, secrets: Secrets) -> Request:
    def masked(listener: LineListener | None) -> LineListener | None:
        if listener is None:
            return None
        return lambda line: listener(secrets.mask(line))

    return request._replace(on_stdout=masked(request.on_stdout), on_stderr=masked(request.on_stderr))


def masked_result(result: ProcessResult, secrets: Secrets) -> ProcessResult:
    return replace(
        result,
        stdout=secrets.mask(result.stdout),
        stderr=secrets.mask(result.stderr),
        failure=secrets.mask(result.failure),
    )
