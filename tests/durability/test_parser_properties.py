"""Properties of the parsers that the tests beside each one leave out."""

import json
from contextlib import suppress

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.core.text import clean, compact_json
from superagent.documents import DocumentError, parse_json, parse_yaml, split_front_matter
from superagent.documents.front_matter import plain_pairs
from superagent.hooks.engine.journal import parse_line
from superagent.model.protocols.chat_stream import ResponseBuilder
from superagent.permissions.rules import Rule, parse_rule
from superagent.shell.parse import TooDeeplyNested, simple_commands
from tests.support.model_server import call_delta, delta


def soup(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=20).map("".join)


TEXT = st.text().map(clean) | soup("//", "/*", "*/", ",]", ", }", '"', "'", "\\", ":", "a")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
REMARKS = soup(" ", "\n", "\t", '// it\'s "a": ]\n', '/* " , // */')


def loosely(value, remark, quote):
    """JSON with a remark between all tokens and a comma after every item."""
    if isinstance(value, list):
        return f"[{remark}{''.join(f'{loosely(item, remark, quote)},{remark}' for item in value)}]"
    if isinstance(value, dict):
        pairs = (
            f"{loosely(key, remark, quote)}{remark}:{loosely(item, remark, quote)},{remark}"
            for key, item in value.items()
        )
        return "{" + remark + "".join(pairs) + "}"
    text = json.dumps(value)
    return quote + text[1:-1].replace("'", "\\u0027") + quote if isinstance(value, str) else text


@given(VALUES, REMARKS, st.sampled_from("\"'"))
def test_comments_and_commas_never_change_what_json_means(value, remark, quote):
    assert parse_json(remark + loosely(value, remark, quote) + remark, "file") == value


@given(soup(*"{}[]:,\"'\\/*\n -.e1a“`\0", "null", '"a":', "\\u", "\\ud83d"))
def test_any_text_is_json_that_can_be_stored_or_a_named_error(text):
    try:
        json.dumps(parse_json(text, "file"), ensure_ascii=False).encode()
    except DocumentError as error:
        assert str(error).startswith("file")


@given(VALUES, st.sampled_from([None, True, False]))
def test_what_yaml_writes_comes_back_unchanged(value, flow):
    assert parse_yaml(yaml.safe_dump(value, default_flow_style=flow), "file") == value


@given(
    soup(*"{}[],\"'#|>?\n\t\xa0“”1a", ": ", "- ", "&a ", "*a", "<<: ", "!!set ", "!!int ", "\n  ", "---\n")
)
def test_any_text_is_yaml_and_front_matter_or_a_named_error(text):
    for parse, whole in ((parse_yaml, text), (split_front_matter, f"---\n{text}\n---\n")):
        try:
            parse(whole, "file")
        except DocumentError as error:
            assert str(error).startswith("file")


WORDS = st.sampled_from(["name", "a-b", "é", "true", "No", "null", "y", "1", "2026-01-31", "a b"])
TAILS = st.lists(st.sampled_from([*" :#'\"\\,[{&*!|>%@`~=é“”\t\xa0\u2028", ": ", " #", "a"]), max_size=3).map(
    "".join
)
PAIRS = st.builds("{0}: {1}{2}{3}{1}\n".format, WORDS, st.sampled_from(["", "", "'", '"']), WORDS, TAILS)


@settings(max_examples=500)
@given(st.lists(PAIRS, min_size=1, max_size=2).map("".join))
def test_the_short_cut_for_front_matter_agrees_with_yaml(block):
    if (fields := plain_pairs(block)) is not None:
        assert fields == yaml.safe_load(block)


def test_usual_front_matter_takes_the_short_cut():
    block = '\nname: ship\ndescription: "Use for: C#, it\'s é"\nhidden: true\n'
    assert plain_pairs(block) == {"name": "ship", "description": "Use for: C#, it's é", "hidden": True}


@given(soup("bash", "file_edit", *"()* \t\n\\\0:.-é", "git *"))
def test_any_text_is_refused_or_a_rule_no_wider_than_it_says(text):
    with suppress(ConfigError):
        rule = parse_rule(text)
        assert rule.tool and "\0" not in rule.pattern
        assert rule.pattern or "(" not in text  # A pattern never widens into the whole tool.


@given(st.from_regex(r"[a-z_]{1,8}", fullmatch=True), soup(*"()*\\'é", "a b"))
def test_a_rule_comes_back_from_its_text(tool, pattern):
    assert parse_rule(str(Rule(tool, pattern))) == Rule(tool, pattern)


@given(soup(*" \n;&|()<>'\"\\`$#{}", "$(", "<<E", "\nE\n", "word", "2>&1"))
def test_no_rest_of_a_shell_line_hides_its_first_command(rest):
    with suppress(TooDeeplyNested):
        assert simple_commands(f"first one\n{rest}").commands[0].words == ["first", "one"]


def slices(data, text):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=5)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@given(st.data(), TEXT, st.lists(st.dictionaries(TEXT, VALUES, max_size=2), max_size=3), st.booleans())
def test_however_a_stream_is_sliced_it_gives_the_same_answer(data, text, calls, numbered):
    builder = ResponseBuilder("endpoint")
    shown = [builder.add(delta(content=piece)) for piece in slices(data, text)]
    for number, args in enumerate(calls):
        index = {"index": number} if numbered else {}
        builder.add(call_delta("tool", id=f"call_{number}", **index))
        for piece in slices(data, json.dumps(args)):
            builder.add(call_delta(arguments=piece, **index))
    answer = builder.finish()
    assert answer.text == "".join(shown) == text
    assert [(call.args, call.problem) for call in answer.calls] == [(args, "") for args in calls]


@given(VALUES, st.data())
def test_a_torn_journal_line_does_not_cost_the_next_entry(value, data):
    line = compact_json({"journal": 1, "input": value}).encode()
    torn = line[: data.draw(st.integers(0, len(line)))]
    assert parse_line(torn + line + b"\n") == [{"input": value}]
