"""`/ih test`: runs each hook's cases, and says how a result differs from what was expected."""

from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.cases import Case, case_files, cases_folder, read_case
from superagent.authoring.diagnostics import could_not_run
from superagent.authoring.dry_run import DryRunResult, DryRunSession, dry_run
from superagent.core.console import Note, Output, activity
from superagent.core.errors import SuperagentError
from superagent.core.text import count, cut_middle, one_line
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub

MAX_SHOWN_CHARACTERS = 1_500


async def run_tests(session: DryRunSession, name: str | None) -> str:
    """Test the named hook, active or not, or else every active one. Raise unless every case passes."""
    hub = session.hub
    project = hub.project
    hooks = [hub.load(name)] if name else _active_hooks(hub)

    total = 0
    failed = 0
    for hook in hooks:
        for path in case_files(hook, project):
            total += 1
            if not await _run_case(session, hook, path):
                failed += 1

    if not total:
        place = "an active hook's tests folder"
        if name:
            place = project.display(cases_folder(hooks[0], project))
        raise SuperagentError(
            f"No test ran, as there is no case in {place}. `superagent ih replay ID --save` makes one."
        )
    if failed:
        raise SuperagentError(f"{failed:,} of {count(total, 'case')} failed.")
    return f"{count(total, 'case')} passed."


def _active_hooks(hub: HookHub) -> list[Hook]:
    if hub.problems:
        raise SuperagentError("\n".join(hub.problems))
    with_tests = [name for name, source in hub.sources.items() if (source.path / "tests").is_dir()]
    inactive = [name for name in with_tests if name not in hub.active]
    if inactive:
        hub.console.show(Note(f"Not tested while inactive: {', '.join(inactive)}. Name one to test it."))
    return list(hub.active.values())


async def _run_case(session: DryRunSession, hook: Hook, path: Path) -> bool:
    """Run one case, show its result, and return whether it passed."""
    console = session.hub.console
    label = f"{hook.name}/{path.stem}"
    try:
        case = read_case(path, session.hub.project)
        with activity(console, f"test {label}"):
            result = await dry_run(session, hook, case.given)
    except SuperagentError as error:
        console.show(_failure_report(label, [str(error)]))
        return False

    differences = list(_differences(case, result))
    if differences:
        console.show(_failure_report(label, [case.description, *differences, *_output_of(result)]))
        return False
    console.show(Output(f"✓ {label}"))
    return True


def _failure_report(label: str, details: list[str]) -> Output:
    lines = [f"✗ {label}"]
    for detail in details:
        lines += [f"    {line}" for line in detail.splitlines()]
    return Output("\n".join(lines))


def _differences(case: Case, result: DryRunResult) -> Iterator[str]:
    expected = case.expected
    # A broken gate blocks too, so only a case that is about the exit code may pass on a failure.
    is_about_exit_code = bool(expected.exit_code) and not expected.decision
    if result.failure and not (is_about_exit_code and result.failed_by_exit_code):
        yield could_not_run(result.failure, result.stderr)
        return

    if expected.decision and expected.decision != result.decision:
        yield f"Expected the decision {expected.decision}, got {result.decision}."

    exit_code = expected.exit_code
    if exit_code is None and case.given.kind != "event":
        exit_code = 0
    if exit_code is not None and exit_code != result.exit_code:
        actual = "none" if result.skipped else result.exit_code
        yield f"Expected exit code {exit_code}, got {actual}."

    for text in expected.reason:
        if text not in result.reason:
            yield f'Expected "{text}" in the reason, got "{one_line(result.reason, 200)}".'
    for text in expected.output:
        if text not in result.stdout and text not in result.stderr:
            yield f'Expected "{text}" in the output.'


def _output_of(result: DryRunResult) -> Iterator[str]:
    if result.skipped:
        yield f"No handler ran: {result.skipped}."
    for stream, text in (("stdout", result.stdout), ("stderr", result.stderr)):
        if text.strip():
            yield f"{stream}: {cut_middle(text.strip(), MAX_SHOWN_CHARACTERS)}"
