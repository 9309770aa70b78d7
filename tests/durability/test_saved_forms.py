"""Every format that people write, in every form that editors and other systems save it."""

import json
import re

import pytest
import yaml

from superagent.core.errors import ConfigError
from tests.durability.formats import FORMATS
from tests.support.files import write


def render(format, sample=None):
    sample = format.sample if sample is None else sample
    if format.syntax == "json":
        return json.dumps(sample, indent=2, ensure_ascii=False) + "\n"
    text = yaml.safe_dump(sample, allow_unicode=True, sort_keys=False)
    return text if format.syntax == "yaml" else f"---\n{text}---\nThe body.\n"


def outcome(project, format, content):
    path = write(format.path(project), content)
    before = path.read_bytes()
    try:
        understood, messages = format.read(project, path)
    except ConfigError as error:
        understood, messages = None, [str(error)]
    assert path.read_bytes() == before
    return understood, "\n".join(messages)


def clean_result(project, format):
    understood, messages = outcome(project, format, render(format))
    assert understood and not messages
    return understood


def swap(pattern, replacement, count=0):
    return lambda text: re.sub(pattern, replacement, text, count=count, flags=re.MULTILINE)


def encoded(encoding):
    return lambda text: text.replace("\n", "\r\n").encode(encoding)


ANY, JSON, YAML, MARKDOWN = ("json", "yaml", "markdown"), ("json",), ("yaml", "markdown"), ("markdown",)
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")

UNDERSTOOD = {f"CRLF in {name}": (ANY, encoded(name)) for name in ENCODINGS} | {
    "two byte order marks": (ANY, lambda text: f"\ufeff\ufeff{text}"),
    "CR": (ANY, swap("\n", "\r")),
    "blank lines around": (ANY, lambda text: f"\n\n{text}\n\n"),
    "no last line end": (ANY, str.rstrip),
    "trailing blanks": (ANY, swap("$", "  ")),
    "no-break spaces": (ANY, swap(r"^ +|(?<=:) ", lambda blanks: "\xa0" * len(blanks[0]))),
    "all indented": (ANY, swap("^(?!---)", "  ")),
    "tabs": (JSON, swap("  ", "\t")),
    "line comments": (JSON, swap("$", ' // it\'s "so"')),
    "block comments": (JSON, swap(r"\{$", "{ /* one\n two */")),
    "trailing commas": (JSON, swap(r"(?<=[^\s,])(?=\n *[]}])", ",")),
    "single quotes": (JSON, swap('"', "'")),
    "bare keys": (JSON, swap(r'"(\w+)":', r"\1:")),
    "escapes": (JSON, swap("é", r"\\u00e9")),
    "whole numbers with a point": (JSON, swap(r'("(?:version|timeout|exit|contextWindow)": \d+)', r"\1.0")),
    "comments": (YAML, swap(r"(.*:.*)", r"\1 # why")),
    "curly quotes around values": (YAML, swap(r": (?!true|30)(.+)", r": “\1”")),
    "yes for true": (YAML, swap("true", "Yes")),
    "document marks": (("yaml",), lambda text: f"%YAML 1.1\n---\n{text}...\n"),
    "a second opening": (MARKDOWN, lambda text: f"---\n{text}"),
    "longer rules": (MARKDOWN, swap("^---", "-----")),
}

NAMED = {
    "Windows-1252": (("json", "yaml"), lambda text: text.encode("cp1252"), r":\d+: .*UTF-8"),
    "curly quotes": (JSON, swap(r'"([^"]*)"', r"“\1”"), r":2:3: .*curly quote"),
    "a missing comma": (JSON, swap(",$", "", 1), r":\d+:\d+: invalid JSON"),
    "cut short": (JSON, lambda text: text[:-4], r":\d+:\d+: invalid JSON"),
    "written twice": (JSON, lambda text: text * 2, r":\d+:\d+: invalid JSON"),
    "a merge conflict": (
        ("json", "yaml"),
        lambda text: f"<<<<<<< HEAD\n{text}=======\n",
        r":\d+:\d+: invalid",
    ),
    "tabs": (("yaml",), swap("^  ", "\t"), r":2:1: .*tab"),
    "two documents": (("yaml",), lambda text: f"{text}---\n{text}", r":\d+:1: .*second document"),
    "a code fence": (("json", "yaml"), lambda text: f"```\n{text}```\n", ":1:1: .*code fence"),
    "never closed": (MARKDOWN, swap("^---\nThe", "The"), ":1: .*never closed"),
}


def cases(forms):
    return [
        pytest.param(format, *rest, id=f"{name}: {form}")
        for name, format in FORMATS.items()
        for form, (syntaxes, *rest) in forms.items()
        if format.syntax in syntaxes
    ]


def each_format(condition):
    return pytest.mark.parametrize(
        "format", [pytest.param(format, id=name) for name, format in FORMATS.items() if condition(format)]
    )


@pytest.mark.parametrize(("format", "change"), cases(UNDERSTOOD))
def test_the_form_reads_as_the_clean_file(project, format, change):
    assert outcome(project, format, change(render(format))) == (clean_result(project, format), "")


@pytest.mark.parametrize(("format", "change", "cause"), cases(NAMED))
def test_the_message_names_the_file_and_the_cause(project, format, change, cause):
    understood, messages = outcome(project, format, change(render(format)))
    assert not understood
    assert re.search(re.escape(format.path(project).name) + cause, messages)


@each_format(lambda format: format.syntax == "markdown")
def test_markdown_in_a_legacy_encoding_is_read(project, format):
    assert outcome(project, format, render(format).encode("cp1252")) == (clean_result(project, format), "")


@each_format(lambda format: format.vital)
@pytest.mark.parametrize("quote", ['"', "'"])
def test_a_repeated_key_never_drops_the_guard(project, format, quote):
    key, is_json = format.vital, format.syntax == "json"
    repeat = rf'\1"{key}": [],\n\g<0>' if is_json else rf"\1{quote}{key}{quote}: []\n\g<0>"
    text = swap(rf'^( *)"?{key}"?:', repeat, 1)(render(format))
    understood, messages = outcome(project, format, text.replace('"', quote))
    assert not understood and f'"{key}" stands twice' in messages


def keys_in(value):
    if isinstance(value, list):
        return [key for item in value for key in keys_in(item)]
    if not isinstance(value, dict):
        return []
    # What stands under these is the user's own data.
    inner = [item for key, item in value.items() if key not in ("parameters", "args", "activeHooks")]
    return [key for key in (*value, *keys_in(inner)) if key not in ("café", "sentry")]


def camel(key):
    return re.sub(r"[-_](\w)", lambda letter: letter[1].upper(), key)


@each_format(lambda format: format.vital)
@pytest.mark.parametrize("style", [str.upper, str.capitalize, camel])
def test_a_key_in_another_style_is_understood_or_named(project, format, style):
    clean = clean_result(project, format)
    for key in dict.fromkeys(keys_in(format.sample)):
        text = swap(rf'(?<![\w-]){key}(?="?:)', style(key))(render(format))
        understood, messages = outcome(project, format, text)
        assert understood == clean or key.lower() in messages.lower(), key


@pytest.mark.parametrize("name", ["manifest", "payload", "case", "hooks.json", "claude", "lock"])
@pytest.mark.parametrize("content", ["", " \r\n", "\ufeff"])
def test_an_empty_file_that_should_hold_something_is_named(project, name, content):
    assert "the file is empty" in outcome(project, FORMATS[name], content)[1]


@pytest.mark.parametrize("name", ["settings", "jobs"])
def test_an_empty_file_that_we_also_write_is_a_new_one(project, name):
    assert outcome(project, FORMATS[name], "") == outcome(project, FORMATS[name], "{}")


@each_format(lambda format: True)
def test_a_link_is_followed_and_a_broken_one_is_named(project, format):
    clean, path = clean_result(project, format), format.path(project)
    path.rename(project.root / "target")
    path.symlink_to(project.root / "target")
    assert format.read(project, path) == (clean, [])
    for target in ("nowhere", path.name):
        path.unlink()
        path.symlink_to(target)
        try:
            messages = format.read(project, path)[1]
        except ConfigError as error:
            messages = [str(error)]
        assert f"{path.name}: cannot be read" in messages[0]


@pytest.mark.parametrize(
    "front",
    [
        "description: Use for: releases",
        "description: Use for releases\nargument-hint: [a] [b]",
        "description: Use for releases\ncreated: 2026-01-31\nupdated: 2026-13-45",
        "description: Use for releases\nlicense: MIT\nmetadata:\n  tags: [a]",
        "description: Use for releases\ntags: a\ntags: b",
        "description: Use for releases\nmetadata:\n\tauthor: x",
        "description:Use for releases",
        None,
    ],
)
def test_a_skill_loads_whatever_else_its_front_matter_holds(project, front):
    text = f"---\n{front}\n---\nBody" if front else "# Title\n\nUse for releases\n\nMore."
    ((name, description, _),), messages = outcome(project, FORMATS["skill"], text)
    assert (name, description.replace(":", ""), messages) == ("folder", "Use for releases", "")
