"""Shows a back-test's results as text or JSON, and saves its examples as test cases."""

import json
from collections.abc import Iterator

from superagent.authoring.backtest.counting import digest_of
from superagent.authoring.backtest.ledger import Finding, Group, Ledger, Outcome
from superagent.authoring.backtest.options import SOURCES, Options
from superagent.authoring.backtest.transcripts import Summary
from superagent.authoring.cases import Case, Expected, cases_folder, slug, write_case
from superagent.authoring.dry_run import DryRunInput
from superagent.core.console import Note, Output
from superagent.core.project import Project
from superagent.core.text import compact_json, count, one_line
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event
from superagent.hooks.hub import HookHub

MAX_REASONS = 10  # Shown for each outcome.
MAX_EXAMPLES = 3  # Shown for each reason.
MAX_REASON_CHARACTERS = 200
_ITEMS_PER_WRITE = 200
_HEADINGS: dict[Outcome, str] = {"deny": "Denied", "ask": "Asked", "failed": "Failed"}


def show_results(hub: HookHub, hook: Hook, summary: Summary, ledger: Ledger, options: Options) -> None:
    console = hub.console
    if options.in_json:
        for text in _json_parts(summary, ledger):
            console.show(Output(text, "json"))
    elif summary.calls:
        console.show(Output("\n".join(_text_lines(hook, summary, ledger, hub.project))))

    if not summary.calls:
        console.show(Note(_no_calls_message(options), "warning"))
    for warning in _reading_warnings(summary):
        console.show(Note(warning, "warning"))
    if options.save:
        console.show(Note(_save_examples(hook, ledger, hub.project)))


def _json_parts(summary: Summary, ledger: Ledger) -> Iterator[str]:
    """Yield one JSON object in parts of whole lines, so that the items are never all in memory."""
    counts = {
        "calls": summary.calls,
        "denied": ledger.total("deny"),
        "asked": ledger.total("ask"),
        "failed": ledger.total("failed"),
    }
    yield json.dumps(counts).removesuffix("}") + ', "items": ['
    lines: list[str] = []
    for finding in ledger.findings():
        if len(lines) == _ITEMS_PER_WRITE:
            yield ",\n".join(lines) + ","
            lines = []
        item = {
            "toolName": finding.tool,
            "args": finding.args,
            "decision": finding.outcome,
            "reason": finding.reason,
        }
        lines.append(f"  {json.dumps(item)}")
    if lines:
        yield ",\n".join(lines)
    yield "]}"


def _text_lines(hook: Hook, summary: Summary, ledger: Ledger, project: Project) -> Iterator[str]:
    sources = [count(number, f"{title} conversation") for title, number in summary.conversations.items()]
    yield f"{hook.name}: {count(summary.calls, 'call')} from {', '.join(sources)}"
    denied = ledger.total("deny")
    asked = ledger.total("ask")
    failed = ledger.total("failed")
    passed = summary.calls - denied - asked - failed
    yield f"{denied:,} denied · {asked:,} asked · {failed:,} failed · {passed:,} passed"

    for outcome in _HEADINGS:
        groups = ledger.largest_groups(outcome, MAX_REASONS)
        for group in groups:
            yield ""
            yield from _group_lines(group, ledger, project)
        hidden = ledger.count_reasons(outcome) - len(groups)
        if hidden:
            yield ""
            yield f"{_HEADINGS[outcome]} for {count(hidden, 'more reason')}. --json lists every call."


def _group_lines(group: Group, ledger: Ledger, project: Project) -> Iterator[str]:
    reason = one_line(group.reason, MAX_REASON_CHARACTERS) or "(no reason given)"
    yield f"{_HEADINGS[group.outcome]} {count(group.times, 'call')}: {reason}"
    examples = ledger.examples(group, MAX_EXAMPLES)
    for example in examples:
        line = f"  {_describe(example, project)}"
        if example.times > 1:
            line += f"  ×{example.times:,}"
        yield line
    if group.distinct > len(examples):
        yield f"  and {count(group.distinct - len(examples), 'other')}"


def _describe(finding: Finding, project: Project) -> str:
    """Name the tool, and its command or its path, or else all its arguments."""
    spec = TOOLS.get(finding.tool)
    if spec and isinstance(finding.args.get(spec.shell_argument), str):
        subject = finding.args[spec.shell_argument]
    elif spec and isinstance(finding.args.get(spec.path_argument), str):
        subject = finding.args[spec.path_argument].removeprefix(f"{project.root}/")
    else:
        subject = compact_json(finding.args)
    return one_line(f"{finding.tool} {subject}")


def _no_calls_message(options: Options) -> str:
    titles = " or ".join(transcript_format.TITLE for transcript_format in options.formats)
    message = f"No tool call of {titles} is recorded for this project."
    if options.since:
        message = f"No tool call of {titles} is recorded for this project in the time that --since covers."
    if len(options.formats) < len(SOURCES):
        message += f" To read other agents' transcripts too, add --from {','.join(SOURCES)}"
    return message


def _reading_warnings(summary: Summary) -> Iterator[str]:
    if summary.unreadable_lines:
        lines = count(summary.unreadable_lines, "line")
        yield f"{lines} could not be read. The first is {summary.first_unreadable_line}"
    if summary.unreadable_files:
        transcripts = count(summary.unreadable_files, "transcript")
        yield f"{transcripts} could not be read. The first: {summary.first_file_problem}"


def _save_examples(hook: Hook, ledger: Ledger, project: Project) -> str:
    """Save the examples that the text shows. A failure is no result to expect, so it gets no case."""
    examples = []
    for group in [*ledger.largest_groups("deny", MAX_REASONS), *ledger.largest_groups("ask", MAX_REASONS)]:
        examples += ledger.examples(group, MAX_EXAMPLES)
    if not examples:
        return "No call was denied or asked about, so no case was saved."

    folder = cases_folder(hook, project)
    saved = 0
    for example in examples:
        title = _describe(example, project)
        digest = digest_of(json.dumps([example.tool, example.args], sort_keys=True)).hex()[:8]
        path = folder / f"{slug(title)}-{digest}.json"
        if not path.exists():  # The user may have edited it.
            write_case(path, _as_case(example, title), project)
            saved += 1
    if not saved:
        return f"Every example is in {project.display(folder)} already."
    return (
        f"Saved {count(saved, 'case')} in {project.display(folder)}. "
        "They quote real calls, so read them before you commit them."
    )


def _as_case(example: Finding, title: str) -> Case:
    given = DryRunInput("event", Event.PRE_TOOL, {"toolName": example.tool, "args": example.args})
    first_line = example.reason.splitlines()[:1]
    expected = Expected(decision=example.outcome, reason=tuple(first_line))
    return Case(f"{title} gives the decision {example.outcome}.", given, expected)
