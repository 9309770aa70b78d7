"""`/ih test`: runs each hook's cases, and says how a result differs from what was expected."""

from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.cases import Case, case_files, cases_folder, read_case
from superagent.authoring.diagnostics import fix_for
from superagent.authoring.dry_run import DryRunResult, DryRunSession, try_input
from superagent.core.console import Note, Output, activity
from superagent.core.errors import SuperagentError
from superagent.core.text import count, cut_middle, one_line
from superagent.hooks.definitions import Hook

MAX_SHOWN_CHARACTERS = 1_500


async def run_tests(bench: DryRunSession, name: str | None) -> str:
    """A named hook is tested even while inactive. Raises SuperagentError unless every case passes."""
    hub, project = bench.hub, bench.hub.project
    hooks = [hub.load(name)] if name else _active_hooks(bench)
    results = [await _report(bench, hook, path) for hook in hooks for path in case_files(hook, project)]
    if not results:
        place = project.display(cases_folder(hooks[0], project)) if name else "an active hook's tests folder"
        raise SuperagentError(
            f"No test ran, as there is no case in {place}. `superagent ih replay ID --save` makes one."
        )
    if failed := results.count(False):
        raise SuperagentError(f"{failed:,} of {count(len(results), 'case')} failed.")
    return f"{count(len(results), 'case')} passed."


def _active_hooks(bench: DryRunSession) -> list[Hook]:
    hub = bench.hub
    if hub.problems:
        raise SuperagentError("\n".join(hub.problems))
    folders = (name for name, source in hub.sources.items() if (source.path / "tests").is_dir())
    if inactive := [name for name in folders if name not in hub.active]:
        hub.console.show(Note(f"Not tested while inactive: {', '.join(inactive)}. Name one to test it."))
    return list(hub.active.values())


async def _report(bench: DryRunSession, hook: Hook, path: Path) -> bool:
    console, label = bench.hub.console, f"{hook.name}/{path.stem}"
    try:
        case = read_case(path, bench.hub.project)
        with activity(console, f"test {label}"):
            observed = await try_input(bench, hook, case.given)
        if lines := list(differences(case, observed)):
            lines = [case.description, *lines, *_evidence(observed)]
    except SuperagentError as error:
        lines = [str(error)]
    details = "".join(f"\n    {line}" for text in lines for line in text.splitlines())
    console.show(Output(f"{'✗' if lines else '✓'} {label}{details}"))
    return not lines


def differences(case: Case, observed: DryRunResult) -> Iterator[str]:
    expected = case.expected
    # A broken gate blocks too, so only a case that is about the exit code may pass on a failure.
    foreseen = bool(expected.exit_code) and not expected.decision and case.given.kind == "event"
    if observed.failure and not (foreseen and observed.failure.startswith("it exited")):
        yield f"It could not run: {observed.failure}. {fix_for(observed.failure, observed.stderr)}".strip()
        return
    if expected.decision and expected.decision != observed.decision:
        yield f"Expected the decision {expected.decision}, got {observed.decision}."
    wanted = 0 if expected.exit_code is None and case.given.kind != "event" else expected.exit_code
    if wanted is not None and wanted != observed.exit_code:
        yield f"Expected exit code {wanted}, got {'none' if observed.skipped else observed.exit_code}."
    for part in expected.reason:
        if part not in observed.reason:
            yield f'Expected "{part}" in the reason, got "{one_line(observed.reason, 200)}".'
    for part in expected.output:
        if part not in observed.stdout and part not in observed.stderr:
            yield f'Expected "{part}" in the output.'


def _evidence(observed: DryRunResult) -> Iterator[str]:
    if observed.skipped:
        yield f"No handler ran: {observed.skipped}."
    for stream, text in (("stdout", observed.stdout), ("stderr", observed.stderr)):
        if text.strip():
            yield f"{stream}: {cut_middle(text.strip(), MAX_SHOWN_CHARACTERS)}"
