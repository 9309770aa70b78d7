"""A hook's test cases: one JSON file each, with an input and what to expect."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from superagent.authoring.dry_run import DEFAULT_FIELDS, NO_DECISION, DryRunInput
from superagent.core.errors import did_you_mean
from superagent.core.project import Project
from superagent.core.text import JsonObject, map_strings
from superagent.documents import read_json_object
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats.native import read_event
from superagent.system.storage import check_version, write_json

VERSION = 1
PROJECT_MARK = "{{project}}"  # Stands for the project's folder, so that a case holds in any checkout.

_KINDS = ("tool", "command", "event")
_KEYS = ("version", "description", *_KINDS, "args", "payload", "subagent", "expect")
_EXPECT_KEYS = ("decision", "reason", "output", "exit")
_TYPE_NAMES = {str: "a string", dict: "an object", bool: "true or false"}


class Expected(NamedTuple):
    decision: str = ""
    reason: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    exit_code: int | None = None


class Case(NamedTuple):
    description: str
    given: DryRunInput
    expected: Expected


def cases_folder(hook: Hook, project: Project) -> Path:
    """A hook that is one config file has no folder of its own."""
    return hook.folder / "tests" if hook.folder else project.hooks_folder / ".tests" / slug(hook.name)


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text.replace("~", "home")).strip("-")[:60]


def case_files(hook: Hook, project: Project) -> list[Path]:
    return sorted(path for path in cases_folder(hook, project).glob("*.json") if path.name[0] != ".")


def read_case(path: Path, project: Project) -> Case:
    document = read_json_object(path)
    check_version(document, VERSION, path)
    case = Fields(map_strings(document, lambda text: text.replace(PROJECT_MARK, str(project.root))), path)
    _refuse_unknown(case, _KEYS)
    return Case(case.text("description", ""), _given(case), _expected(case))


def _refuse_unknown(fields: Fields, known: tuple[str, ...]) -> None:
    """A mistyped key would make a case that checks less than it says."""
    for key in fields.values:
        if key not in known and not key.startswith(NOTE_PREFIXES):
            advice = did_you_mean(key, known) or f" Use {', '.join(known)}."
            raise fields.error(key, f"unknown key.{advice}")


def _given(case: Fields) -> DryRunInput:
    if "subagent" in case and "event" not in case:
        raise case.error("subagent", 'it goes only with "event". Remove it.')
    match [kind for kind in _KINDS if kind in case]:
        case ["tool"] if "payload" not in case:
            return DryRunInput("tool", case.text("tool"), case.child("args").values)
        case ["command"] if "payload" not in case and "args" not in case:
            name, *text = case.text("command").split(maxsplit=1)
            return DryRunInput("command", name.removeprefix("/"), "".join(text))
        case ["event"] if "args" not in case:
            event = read_event(case)
            return DryRunInput(
                "event", event, read_payload(case.child("payload"), event), case.text("subagent", "")
            )
    raise case.error("", 'give one input: "tool" with "args", "command", or "event" with "payload".')


def read_payload(payload: Fields, event: Event) -> JsonObject:
    defaults = DEFAULT_FIELDS[event]
    for key, value in payload.values.items():
        if key in defaults and type(value) is not type(defaults[key]):
            raise payload.wrong(key, _TYPE_NAMES[type(defaults[key])])
    _refuse_unknown(payload, (*defaults, "event", "cwd", "sessionId"))
    return {key: value for key, value in payload.values.items() if key != "event"}


def _expected(case: Fields) -> Expected:
    expect = case.child("expect")
    _refuse_unknown(expect, _EXPECT_KEYS)
    expected = Expected(
        expect.choice("decision", ("deny", "ask", "allow", NO_DECISION)),
        tuple(filter(None, expect.texts("reason"))),
        tuple(filter(None, expect.texts("output"))),
        int(expect.number("exit", 0)) if "exit" in expect else None,
    )
    if expected == Expected():
        raise case.error("expect", f"nothing is expected. Add one of {', '.join(_EXPECT_KEYS)}.")
    return expected


def write_case(path: Path, case: Case, project: Project) -> None:
    kind, name, given, subagent = case.given
    inputs: dict[str, JsonObject] = {
        "tool": {"tool": name, "args": given},
        "command": {"command": f"/{name} {given}".strip()},
        "event": {"event": name, "payload": given} | ({"subagent": subagent} if subagent else {}),
    }
    expect = {key: _single(value) for key, value in zip(_EXPECT_KEYS, case.expected, strict=True)}
    document = {"version": VERSION, "description": case.description, **inputs[kind]}
    document["expect"] = {key: value for key, value in expect.items() if value not in ("", (), None)}
    root = re.compile(rf"{re.escape(str(project.root))}(?![\w.-])")
    write_json(path, map_strings(document, lambda text: root.sub(PROJECT_MARK, text)))


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value
