"""`/ih dev --watch`: runs a hook again after every edit."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from superagent.authoring.dev import PAYLOAD, DevOptions, resolve_payload_file, run_dev
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.generated import source_files
from superagent.core.console import Note
from superagent.core.errors import ConfigError, SuperagentError
from superagent.hooks.definitions import Source
from superagent.hooks.hub import HookHub
from superagent.system.storage import Stamp, stamp

POLL_SECONDS = 0.2
SOURCE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".awk", ".go", ".rs", ".rb", ".toml")


async def watch_dev(session: DryRunSession, name: str, options: DevOptions) -> None:
    """Run the hook now and after each change, until cancelled."""
    console = session.hub.console
    source = session.hub.find(name)
    while True:
        inputs = _input_files(session.hub, source, options.payload_file)
        before_run = _stamps(source.path, inputs)
        try:
            await run_dev(session, name, options)
        except SuperagentError as error:
            console.show(Note(str(error), "error"))

        # An edit made during the run counts as a change, but not a log or a cache that the run wrote.
        baseline = _stamps(source.path, inputs)
        for path, old_stamp in before_run.items():
            if path in inputs or path.suffix in SOURCE_SUFFIXES:
                baseline[path] = old_stamp

        console.show(Note("Waiting for a change. Ctrl+C ends it."))
        await _wait_for_change(source.path, inputs, baseline)
        console.show(Note(f"── {time.strftime('%H:%M:%S')}"))


def _input_files(hub: HookHub, source: Source, payload_file: Path | None) -> list[Path]:
    """Return the files that the run is known to read. They may lie outside the hook's folder."""
    inputs = [source.path / PAYLOAD if source.path.is_dir() else source.path]
    if payload_file:
        inputs.append(resolve_payload_file(hub.project, payload_file))
    with suppress(ConfigError):  # The run reports it.
        hook = hub.load(source.name)
        inputs += [*hook.configs, *hook.scripts]
    return inputs


async def _wait_for_change(folder: Path, inputs: list[Path], baseline: dict[Path, Stamp]) -> None:
    current = _stamps(folder, inputs)
    while current == baseline:
        await asyncio.sleep(POLL_SECONDS)
        current = _stamps(folder, inputs)
    # An editor may save in several steps, so wait until the files stop changing.
    previous = baseline
    while current != previous:
        await asyncio.sleep(POLL_SECONDS / 2)
        previous = current
        current = _stamps(folder, inputs)


def _stamps(folder: Path, inputs: list[Path]) -> dict[Path, Stamp]:
    watched = [path for path in source_files(folder) if not _is_ignored(path.relative_to(folder))]
    stamps: dict[Path, Stamp] = {}
    for path in (*inputs, *watched):
        file_stamp = stamp(path)
        if file_stamp:
            stamps[path] = file_stamp
    return stamps


def _is_ignored(relative: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in relative.parts)
    return is_hidden or relative.name.endswith(("~", ".log"))
