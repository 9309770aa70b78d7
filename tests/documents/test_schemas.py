from collections import ChainMap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from superagent.core.errors import ConfigError
from superagent.core.tool import object_schema
from superagent.documents import schemas
from superagent.documents.quick_validation import plainly_valid
from superagent.documents.schemas import argument_problem, repair_schema, schema_problem

RUNAWAY, VICTIM = "^(a|aa)+$", "a" * 80 + "!"


def test_repair_mends_a_copy_and_says_where():
    schema = {"properties": {"tags": {"anyOf": [{"type": ["array", "null"]}]}}}
    repaired, repairs = repair_schema(schema)
    assert repaired == object_schema(tags={"anyOf": [{"type": ["array", "null"], "items": {}}]})
    assert [repair.split()[0] for repair in repairs] == ["parameters.properties.tags.anyOf[0]"]
    assert "type" not in schema


def test_repair_makes_the_top_level_an_object():
    assert repair_schema({}) == (object_schema(), [])
    repaired, (repair,) = repair_schema({"type": "string"})
    assert repaired == object_schema()
    assert '"string"' in repair


def test_repair_does_not_take_data_for_schemas():
    schema = object_schema(**{"$ref": {"default": {"type": "array", "$ref": "other.json"}}})
    assert repair_schema(schema) == (schema, [])


@pytest.mark.parametrize("schema", [[], "object", None, object_schema(a={"items": {"$ref": "other.json"}})])
def test_repair_refuses_what_it_cannot_mend(schema):
    with pytest.raises(ConfigError, match="parameters"):
        repair_schema(schema)


def test_a_reference_to_a_file_is_never_opened(tmp_path):
    (tmp_path / "anything.json").write_text("{}")
    schema = object_schema(a={"$ref": (tmp_path / "anything.json").as_uri()})
    assert "leads nowhere" in argument_problem(schema, {"a": 1})


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        ({}, "The arguments are not valid: 'word' is a required property."),
        ({"word": 1}, "Argument word is not valid: 1 is not of type 'string'."),
        ({"word": "é1"}, "Argument word is not valid: 'é1' does not match '^\\\\p{L}+$'."),
        ({"word": "a", "sizes": [1, True]}, "Argument sizes[1] is not valid: True is not of type 'integer'."),
        ({"word": "é", "sizes": [1]}, ""),
    ],
)
def test_a_problem_names_the_argument(args, problem):
    schema = object_schema(
        "word", word={"type": "string", "pattern": r"^\p{L}+$"}, sizes={"items": {"$ref": "#/$defs/size"}}
    )
    assert argument_problem(schema | {"$defs": {"size": {"type": "integer"}}}, args) == problem


def test_a_huge_value_does_not_crowd_out_the_cause():
    problem = argument_problem(object_schema(a={"type": "integer"}), {"a": "x" * 10**6})
    assert len(problem) < 400
    assert "integer" in problem


@pytest.mark.parametrize(
    "part", [{"type": "text"}, {"pattern": "("}, {"$ref": "#/absent"}, {"$ref": "#/properties/a"}, 5]
)
def test_an_invalid_schema_is_reported_not_raised(part):
    assert "schema must be fixed" in argument_problem(object_schema(a=part), {"a": "x"})


def test_the_full_check_names_the_place():
    assert schema_problem(object_schema(a={"type": "string"})) == ""
    assert schema_problem(object_schema(a={"required": True})).startswith("parameters.properties.a.required ")


@pytest.mark.parametrize(
    ("schema", "args"),
    [
        (object_schema(a={"pattern": RUNAWAY}), {"a": VICTIM}),
        ({"additionalProperties": False, "patternProperties": {RUNAWAY: {}}}, {VICTIM: 1}),
        (
            {"$schema": Draft202012Validator.META_SCHEMA["$id"], "pattern": RUNAWAY}
            | object_schema(a={"$ref": "#"}),
            {"a": VICTIM},
        ),
    ],
)
def test_no_pattern_hangs_the_check(monkeypatch, schema, args):
    monkeypatch.setattr(schemas, "PATTERN_SECONDS", 0.02)
    assert "took too long" in argument_problem(schema, args)


def test_pattern_properties_keep_their_meaning():
    schema = {
        "patternProperties": {"^n": {"type": "integer"}, "1$": {"minimum": 5}},
        "additionalProperties": False,
    }
    calls = ({"n.1": 5}, {"n.1": 4}, {"n.1": "x"}, {"other": 5})
    assert [bool(argument_problem(schema, args)) for args in calls] == [False, True, True, True]


SCALARS = [None, True, False, -1, 0, 1, 2, 1.0, 1.5, "", "a", "abc"]
VALUES = [
    *SCALARS,
    [],
    {},
    [1, 2],
    *(form for item in SCALARS for form in ([item], {"a": item}, {"b": item})),
]
SIZES = ("minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength", "minItems", "maxItems")
KEYWORDS = [
    *({"type": kind} for kind in ("string", "integer", "number", "boolean", "array", "object", "null")),
    *({keyword: 1} for keyword in SIZES),
    *({"enum": ["a", 1]}, {"const": 1}, {"default": 1}, {"required": ["a"]}, {"additionalProperties": False}),
]
flat = st.lists(st.sampled_from(KEYWORDS), max_size=3).map(lambda parts: dict(ChainMap(*parts)))


def assert_sound(schema):
    validator = Draft202012Validator(schema)
    assert [value for value in VALUES if plainly_valid(schema, value) and not validator.is_valid(value)] == []


@pytest.mark.parametrize("schema", KEYWORDS, ids=str)
def test_the_short_cut_reads_each_keyword_no_more_loosely_than_jsonschema(schema):
    assert_sound(schema)


@settings(max_examples=300)
@given(outer=flat, inner=flat)
def test_the_short_cut_never_accepts_what_jsonschema_rejects(outer, inner):
    for nested in ({}, {"items": inner}, {"properties": {"a": inner}}, {"additionalProperties": inner}):
        assert_sound(outer | nested)
