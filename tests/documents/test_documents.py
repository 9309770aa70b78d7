import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from superagent.documents import (
    MAX_BYTES,
    DocumentError,
    parse_json,
    parse_yaml,
    read_json,
    read_json_object,
    read_text,
    read_yaml,
    split_front_matter,
)
from tests.support.files import write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("read", "text"), [(read_json, '{\r\n"a": "é"\r\n}'), (read_yaml, "a: é\r\n")])
def test_any_encoding_and_line_end_reads_as_the_clean_file(tmp_path, encoding, read, text):
    assert read(write(tmp_path / "file", text.encode(encoding))) == {"a": "é"}


def test_legacy_text_is_read_but_legacy_json_names_its_line(tmp_path):
    path = write(tmp_path / "file", b'\n"caf\xe9"')
    assert read_text(path) == '\n"café"'
    with pytest.raises(DocumentError, match=r"file:2: .*UTF-8"):
        read_json(path)


def test_comments_and_trailing_commas_are_understood():
    assert parse_json('{ // one\n "a": ["//x", /* two */ ], }', "file") == {"a": ["//x"]}


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{\n "a": 1\n "b": 2}', "3:2"),
        ('{ // note\n "a": 1\n "b": 2}', "3:2"),
        ('{"a": [1,],\n "b": ?}', "2:7"),
    ],
)
def test_a_syntax_error_names_file_line_and_column(text, place):
    with pytest.raises(DocumentError, match=f"^file:{place}: invalid JSON"):
        parse_json(text, "file")


def test_a_yaml_syntax_error_names_file_line_and_column():
    with pytest.raises(DocumentError, match=r"^file:2:5: invalid YAML"):
        parse_yaml("a: 1\nb: c: d\n", "file")


@pytest.mark.parametrize(
    "text", ['{"a": [1],\n"a": [2]}', '{ // note\n"b": {"a": [1], "a": [2]}}', '{"b": [0,],\n"a": 1, "a": 2}']
)
def test_a_repeated_key_is_refused_rather_than_dropped(text):
    with pytest.raises(DocumentError, match=r'file:2: the key "a" stands twice'):
        parse_json(text, "file")


@pytest.mark.parametrize("text", ['["\\ud83d \\u0000"]', '["\\ud83d \\u0000",]', '["\\x00 \\0",]'])
def test_unstorable_escapes_are_cleaned(text):
    assert parse_json(text, "file") == ["\ufffd \ufffd"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_json, "[" * 10_000 + "]" * 10_000),
        (parse_json, "// note\n" + "[" * 10_000 + "]" * 10_000),
        (parse_json, "[" * 100 + "]" * 100),
        (parse_yaml, "[" * 10_000 + "]" * 10_000),
        (parse_yaml, BOMB),
        (parse_yaml, "&a [*a]"),
    ],
    ids=range(6),
)
def test_an_outsized_document_is_refused_with_the_limit(parse, text):
    with pytest.raises(DocumentError, match="limit of"):
        parse(text, "file")


@pytest.mark.parametrize(
    "text", ["a: !!int x", "a: !!bool x", "a: !!timestamp x", "a: 2026-13-45", "a: \x01"]
)
def test_a_yaml_value_that_cannot_be_built_is_an_ordinary_error(text):
    with pytest.raises(DocumentError, match="invalid YAML"):
        parse_yaml(text, "file")


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("huge", "5 MiB"),
        ("pipe", "regular file"),
        ("absent", "cannot be read"),
        ("empty", "empty"),
        ("list", "object"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, name, problem):
    os.truncate(write(tmp_path / "huge", ""), 10 * MAX_BYTES)
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path / "empty", " ")
    write(tmp_path / "list", [])
    with pytest.raises(DocumentError, match=f"{name}.*{problem}"):
        read_json_object(tmp_path / name)


def test_front_matter_that_strict_yaml_rejects_still_loads():
    text = (
        "---\ndescription: Use for: releases\nargument-hint: [a] [b]\nhidden: true\ntags:\n  - x\n---\nBody"
    )
    fields = {"description": "Use for: releases", "argument-hint": "[a] [b]", "hidden": True, "tags": ["x"]}
    assert split_front_matter(text, "file") == (fields, "Body")


@pytest.mark.parametrize("text", ["Body\n---\na: 1\n---\n", "---\nA rule, then prose.\n", ""])
def test_a_file_without_front_matter_is_all_body(text):
    assert split_front_matter(text, "file") == ({}, text)


@given(fields=st.dictionaries(st.sampled_from(["name", "description", "x-y"]), st.text()), body=st.text())
def test_front_matter_written_by_yaml_comes_back_unchanged(fields, body):
    assert split_front_matter(f"---\n{yaml.safe_dump(fields)}---\n{body}", "file") == (fields, body)


@given(pieces=st.lists(st.sampled_from([*":[]{}'\"#&*!|>%@-?, ", "a", ": ", "!!bool ", "\nb: ", "\n  "])))
def test_no_slip_in_one_key_loses_the_name_or_the_body(pieces):
    fields, body = split_front_matter(f"---\nname: kept\ndescription: {''.join(pieces)}\n---\nBody", "file")
    assert (fields["name"], body) == ("kept", "Body")


def test_a_key_may_override_one_that_a_merge_brought_in():
    text = "a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b, y: 3}"
    assert parse_yaml(text, "file") == {"a": {"x": 1}, "b": {"x": 2}, "c": {"x": 2, "y": 3}}


def test_curly_quotes_are_kept_where_they_are_not_around_a_whole_plain_value():
    text = "a: say “hi”\nb: '“hi”'\nc: “x” or “y”"
    assert parse_yaml(text, "file") == {"a": "say “hi”", "b": "“hi”", "c": "“x” or “y”"}
