"""`/ih test`: runs each hook's cases, and says how a result differs from what was expected."""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.case_typos import TypoFinder
from superagent.authoring.cases import Case, case_files, cases_folder, read_cases
from superagent.authoring.diagnostics import could_not_run
from superagent.authoring.dry_run import (
    NO_DECISION,
    DryRunResult,
    DryRunSession,
    dry_run,
    scratch_data_folder,
)
from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, compact_json, count, cut_middle, join_lines, one_line
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub

MAX_SHOWN_CHARACTERS = 1_500


class CaseResult(NamedTuple):
    hook: str
    case: str
    passed: bool
    message: str = ""
    description: str = ""
    seconds: float = 0

    def as_text(self) -> str:
        if self.passed:
            return f"✓ {self.hook}/{self.case}"
        details = join_lines(self.description, self.message).splitlines()
        return "\n".join([f"✗ {self.hook}/{self.case}", *(f"    {line}" for line in details)])

    def as_json(self) -> JsonObject:
        return {"hook": self.hook, "case": self.case, "passed": self.passed, "message": self.message}


def active_hooks(hub: HookHub) -> list[Hook]:
    """Return the hooks that `ih test` runs when it is given no name."""
    if hub.problems:
        raise SuperagentError("\n".join(hub.problems))
    with_tests = [name for name, source in hub.sources.items() if (source.path / "tests").is_dir()]
    inactive = [name for name in with_tests if name not in hub.active]
    if inactive:
        hub.console.show(Note(f"Not tested while inactive: {', '.join(inactive)}. Name one to test it."))
    return list(hub.active.values())


async def run_cases(
    session: DryRunSession, hooks: Sequence[Hook], typos: TypoFinder
) -> AsyncIterator[CaseResult]:
    """Yield the result of each case of these hooks, and name the hooks that have none."""
    hub = session.hub
    without_cases = []
    for hook in hooks:
        paths = case_files(hook, hub.project)
        if not paths:
            without_cases.append(hook.name)
        for path in paths:
            async for result in _run_file(session, hook, path, typos):
                yield result
    if without_cases:
        hub.console.show(Note(f"No cases: {', '.join(without_cases)}.", "warning"))


def summarize(results: Sequence[CaseResult], hooks: Sequence[Hook], project: Project) -> str:
    """Sum up a run in which every case passed. Raise SuperagentError for any other."""
    if not results:
        place = "an active hook's tests folder"
        if hooks:
            place = " or ".join(project.display(cases_folder(hook, project)) for hook in hooks)
        raise SuperagentError(
            f"No test ran, as there is no case in {place}. `superagent ih replay ID --save` makes one."
        )
    failed = [result for result in results if not result.passed]
    if failed:
        raise SuperagentError(f"{len(failed):,} of {count(len(results), 'case')} failed.")
    return f"{count(len(results), 'case')} passed."


async def _run_file(
    session: DryRunSession, hook: Hook, path: Path, typos: TypoFinder
) -> AsyncIterator[CaseResult]:
    """Run a file's cases in order. They share a data folder, so that a list can test a hook's state."""
    try:
        cases = read_cases(path, session.hub.project)
    except SuperagentError as error:
        yield CaseResult(hook.name, path.stem, passed=False, message=str(error))
        return
    with scratch_data_folder() as data_variables:
        for name, case in cases.items():
            env = {**data_variables, **case.env}
            if hook.confined_to is not None:  # Its own test case must not choose what it may write.
                env |= data_variables
            with_data = case._replace(env=env)
            with activity(session.hub.console, f"test {hook.name}/{name}"):
                result = await _run_case(session, hook, name, with_data, typos)
            yield result


async def _run_case(
    session: DryRunSession, hook: Hook, name: str, case: Case, typos: TypoFinder
) -> CaseResult:
    started = time.monotonic()
    try:
        result = await dry_run(session, hook, case.given, case.env)
    except SuperagentError as error:
        return CaseResult(hook.name, name, passed=False, message=str(error))

    differences = list(_differences(case, result))
    if differences or _shows_no_reaction(case, result):
        differences += typos.find(hook, case.given)
    message = ""
    if differences:
        message = join_lines(*differences, *_output_of(result))
    return CaseResult(
        hook=hook.name,
        case=name,
        passed=not differences,
        message=message,
        description=case.description,
        seconds=time.monotonic() - started,
    )


def _shows_no_reaction(case: Case, result: DryRunResult) -> bool:
    """Such a case would pass just as well if the hook had never recognized its input."""
    return result.decision in (NO_DECISION, "allow") and not case.expected.output and not case.expected.reason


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

    if expected.args is not None and expected.args != result.final:
        yield f"Expected the args {_quoted(expected.args)}, got {_quoted(result.final)}."
    if expected.result is not None:
        final = result.final
        if case.given.kind != "event":
            final = result.stdout.removesuffix("\n")  # As the model gets it.
        if expected.result != final:
            yield f"Expected the result {_quoted(expected.result)}, got {_quoted(final)}."


def _quoted(value: object) -> str:
    return cut_middle(compact_json(value), MAX_SHOWN_CHARACTERS)


def _output_of(result: DryRunResult) -> Iterator[str]:
    if result.skipped:
        yield f"No handler ran: {result.skipped}."
    for stream, text in (("stdout", result.stdout), ("stderr", result.stderr)):
        if text.strip():
            yield f"{stream}: {cut_middle(text.strip(), MAX_SHOWN_CHARACTERS)}"
