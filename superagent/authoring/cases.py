"""A hook's test cases: JSON files of one case or a list of them, each with an input and what to expect."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.dry_run import NO_DECISION, DryRunInput
from superagent.authoring.payloads import COMMON_FIELDS, default_fields
from superagent.core.errors import did_you_mean
from superagent.core.project import Project
from superagent.core.text import JsonObject, map_strings
from superagent.documents import DocumentError, read_json
from superagent.hooks.definitions import NO_VARIABLES, Hook
from superagent.hooks.derived_fields import CHANGED_FILES, FROM_ARGS
from superagent.hooks.event_table import REWRITABLE, TOOL_EVENTS, Event
from superagent.hooks.fields import MAX_ENTRIES, NOTE_PREFIXES, Fields
from superagent.hooks.formats.native import read_event
from superagent.hooks.formats.places import may_mention
from superagent.system.storage import check_version, write_json

VERSION = 1
PROJECT_MARK = "{{project}}"  # Stands for the project's folder, so that a case holds in any checkout.

_INPUT_KINDS = ("tool", "command", "event")
_KEYS = ("version", "description", *_INPUT_KINDS, "args", "payload", "subagent", "env", "expect")
_EXPECT_KEYS = ("decision", "reason", "output", "exit", "args", "result")
_TYPE_NAMES = {str: "a string", dict: "an object", bool: "true or false"}


class Expected(NamedTuple):
    decision: str = ""
    reason: tuple[str, ...] = ()  # Texts that the reason must contain.
    output: tuple[str, ...] = ()  # Texts that stdout or stderr must contain.
    exit_code: int | None = None
    args: JsonObject | None = None  # The arguments after every rewrite.
    result: str | None = None  # The result after every rewrite, or all that a tool or command prints.


class Case(NamedTuple):
    description: str
    given: DryRunInput
    expected: Expected
    env: Mapping[str, str] = NO_VARIABLES


def cases_folder(hook: Hook, project: Project) -> Path:
    if hook.folder:
        return hook.folder / "tests"
    # A hook that is one config file has no folder of its own.
    return project.hooks_folder / ".tests" / slug(hook.name)


def slug(text: str) -> str:
    """Turn any text into a short file name."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", text.replace("~", "home"))
    return name.strip("-")[:60]


def case_files(hook: Hook, project: Project) -> list[Path]:
    paths = cases_folder(hook, project).glob("*.json")
    visible = sorted(path for path in paths if not path.name.startswith("."))
    if hook.plugin:  # It has tests of its own there.
        return [path for path in visible if may_mention(path, r'"expect"\s*:')]
    return visible


def read_cases(path: Path, project: Project) -> dict[str, Case]:
    """Return a file's cases by name. Those of a list are named as the file, with `#1`, `#2` and so on."""
    document = map_strings(read_json(path), lambda text: text.replace(PROJECT_MARK, str(project.root)))
    if isinstance(document, dict):
        return {path.stem: _read_case(Fields(document, path))}
    if not isinstance(document, list) or not document:
        raise DocumentError(path, "it holds no case. Write one as an object, or a list of them.")
    if len(document) > MAX_ENTRIES:
        raise DocumentError(path, f"over the limit of {MAX_ENTRIES:,} cases. Split the file.")
    cases = {}
    for index, entry in enumerate(document):
        fields = Fields(entry, path, place=(index,))
        if not isinstance(entry, dict):
            raise fields.error("", "it is not a case. Write it as an object.")
        cases[f"{path.stem}#{index + 1}"] = _read_case(fields)
    return cases


def _read_case(case: Fields) -> Case:
    check_version(case.values, VERSION, case.source)
    _refuse_unknown_keys(case, _KEYS)
    given = _read_input(case)
    return Case(
        description=case.text("description", ""),
        given=given,
        expected=_read_expected(case, given),
        env=case.variables("env"),
    )


def _refuse_unknown_keys(fields: Fields, known: tuple[str, ...]) -> None:
    # A mistyped key would make a case that checks less than it says.
    for key in fields.values:
        if key not in known and not key.startswith(NOTE_PREFIXES):
            advice = did_you_mean(key, known) or f" Use {', '.join(known)}."
            raise fields.error(key, f"unknown key.{advice}")


def _read_input(case: Fields) -> DryRunInput:
    if "subagent" in case and "event" not in case:
        raise case.error("subagent", 'it goes only with "event". Remove it.')
    kinds = [kind for kind in _INPUT_KINDS if kind in case]
    if kinds == ["tool"] and "payload" not in case:
        return DryRunInput("tool", case.text("tool"), case.child("args").values)
    if kinds == ["command"] and "payload" not in case and "args" not in case:
        name, *rest = case.text("command").split(maxsplit=1)
        return DryRunInput("command", name.removeprefix("/"), "".join(rest))
    if kinds == ["event"] and "args" not in case:
        event = read_event(case)
        fields = _read_payload(case.child("payload"), event)
        return DryRunInput("event", event, fields, subagent=case.text("subagent", ""))
    raise case.error("", 'give one input: "tool" with "args", "command", or "event" with "payload".')


def _read_payload(payload: Fields, event: Event) -> JsonObject:
    defaults = default_fields(event)
    for key, value in payload.values.items():
        if key in defaults and type(value) is not type(defaults[key]):
            raise payload.wrong(key, _TYPE_NAMES[type(defaults[key])])
    _refuse_unknown_keys(payload, (*defaults, *COMMON_FIELDS, *_check_derived_fields(payload, event)))
    return {key: value for key, value in payload.values.items() if key != "event"}


def _check_derived_fields(payload: Fields, event: Event) -> tuple[str, ...]:
    """Check the fields that the agent works out, and return those that this event's payload may have."""
    if event is Event.STOP:
        changed = payload.values.get(CHANGED_FILES)
        if changed is not None and not isinstance(changed, list):
            raise payload.wrong(CHANGED_FILES, "a list of paths, or null")
        return (CHANGED_FILES,)
    if event not in TOOL_EVENTS:
        return ()
    for key in FROM_ARGS:
        if key in payload and "args" not in payload:
            raise payload.error(key, 'it is worked out from "args". Give "toolName" and "args" instead.')
    return FROM_ARGS


def _read_expected(case: Fields, given: DryRunInput) -> Expected:
    expect = case.child("expect")
    _refuse_unknown_keys(expect, _EXPECT_KEYS)
    expected = Expected(
        decision=expect.choice("decision", ("deny", "ask", "allow", NO_DECISION)),
        reason=tuple(text for text in expect.texts("reason") if text),
        output=tuple(text for text in expect.texts("output") if text),
    )
    if "exit" in expect:
        expected = expected._replace(exit_code=int(expect.number("exit", 0)))
    rewritable = "result"
    if given.kind == "event":
        rewritable = REWRITABLE.get(Event(given.name), "")
    if "args" in expect:
        if rewritable != "args":
            raise expect.error("args", "it goes only with the event pre_tool. Remove it.")
        expected = expected._replace(args=expect.child("args").values)
    if "result" in expect:
        if rewritable != "result":
            raise expect.error("result", "it goes only with a tool, a command or post_tool. Remove it.")
        expected = expected._replace(result=expect.text("result", ""))
    if expected == Expected():
        raise case.error("expect", f"nothing is expected. Add one of {', '.join(_EXPECT_KEYS)}.")
    return expected


def write_case(path: Path, case: Case, project: Project) -> None:
    document = {
        "version": VERSION,
        "description": case.description,
        **_input_as_json(case.given),
        "expect": _expected_as_json(case.expected),
    }
    # The lookahead spares a sibling folder whose name only starts like the project's.
    root = re.compile(re.escape(str(project.root)) + r"(?![\w.-])")
    write_json(path, map_strings(document, lambda text: root.sub(PROJECT_MARK, text)))


def _input_as_json(given: DryRunInput) -> JsonObject:
    if given.kind == "tool":
        return {"tool": given.name, "args": given.input}
    if given.kind == "command":
        return {"command": f"/{given.name} {given.input}".strip()}
    document = {"event": given.name, "payload": given.input}
    if given.subagent:
        document["subagent"] = given.subagent
    return document


def _expected_as_json(expected: Expected) -> JsonObject:
    document: JsonObject = {}
    if expected.decision:
        document["decision"] = expected.decision
    for key, texts in (("reason", expected.reason), ("output", expected.output)):
        if len(texts) == 1:
            document[key] = texts[0]
        elif texts:
            document[key] = list(texts)
    if expected.exit_code is not None:
        document["exit"] = expected.exit_code
    return document
