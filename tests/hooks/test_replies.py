import json
import pprint
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.hooks.event_table import Event
from superagent.hooks.events import Reply
from superagent.hooks.native_output import read_reply
from superagent.hooks.printed import REPLY_KEYS, BrokenReply

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
KEYS = st.sampled_from(REPLY_KEYS) | TEXT
VALUES = st.recursive(
    TEXT | st.sampled_from(["deny", "allow"]) | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
CHATTER = st.lists(
    TEXT.filter(lambda line: "{" not in line) | st.just('{"level": "info"}') | st.just("a {b"), max_size=4
)
INDENTS = st.sampled_from([None, 0, 2, "\t"])


def read(stdout, args=None):
    payload = {"event": "pre_tool", "cwd": "/p", "sessionId": "s", "toolName": "t", "args": args or {}}
    stdout = stdout(payload) if callable(stdout) else stdout
    return read_reply(stdout, SimpleNamespace(event=Event.PRE_TOOL, payload=payload), may_rewrite=False)


@given(CHATTER, TEXT, INDENTS, CHATTER)
def test_a_denial_is_found_among_any_chatter(before, reason, indent, after):
    reply = json.dumps({"decision": "deny", "reason": reason}, indent=indent)
    assert read("\n".join([*before, reply, *after])) == Reply("deny", reason)


@given(st.dictionaries(KEYS, VALUES, max_size=3), INDENTS, st.sampled_from(["", "input: "]))
def test_no_arguments_make_an_echo_a_reply(args, indent, label):
    assert read(lambda payload: label + json.dumps(payload, indent=indent), args) == Reply()
    assert read(lambda payload: label + repr(payload), args) == Reply()
    assert read(lambda payload: pprint.pformat(payload, width=30), args) == Reply()


@given(TEXT, INDENTS, st.data())
def test_a_denial_that_is_cut_short_never_passes(reason, indent, data):
    whole = json.dumps({"decision": "deny", "reason": reason}, indent=indent)
    cut = data.draw(st.integers(whole.index("decision") + 9, len(whole) - 1))
    with pytest.raises(BrokenReply):
        read(whole[:cut])


@given(
    st.lists(
        st.sampled_from([*'{}[]",:\n ', *map(json.dumps, REPLY_KEYS), '"deny"', "\\ud83d", "1"]), max_size=25
    )
)
def test_any_output_is_a_reply_or_a_broken_one(pieces):
    with suppress(BrokenReply):
        assert read("".join(pieces)).decision in (None, "deny")


@pytest.mark.parametrize(
    "stdout",
    [
        '{"reason": "refused: a\nb", "decision": "deny"}',
        '{"about": "a\nb", "decision": "deny"}',
        '{"reason": "say "a"\nb", "decision": "deny"}',
        lambda payload: repr(payload | {"decision": "deny"}),
    ],
)
def test_a_denial_that_does_not_parse_never_passes(stdout):
    with pytest.raises(BrokenReply):
        read(stdout, {"command": "touch decisions.md"})


def test_a_denial_stands_whatever_its_reason_is():
    assert read('{"decision": "deny", "reason": ["a"]}') == Reply("deny", '["a"]')


RESULT = {"event": "post_tool", "sessionId": "s", "result": "a\ntok_1"}
MASKED = RESULT | {"result": "a\nMASK"}


def read_redactor(stdout):
    occurrence = SimpleNamespace(event=Event.POST_TOOL, payload=RESULT)
    return read_reply(stdout, occurrence, may_rewrite=True, is_rewriter=True)


@pytest.mark.parametrize("stdout", [repr(MASKED), json.dumps(MASKED).replace("\\n", "\n")])
def test_a_redaction_that_does_not_parse_is_no_echo(stdout):
    with pytest.raises(BrokenReply):
        read_redactor(stdout)


def test_a_redactor_may_echo_and_log():
    assert read_redactor(repr(RESULT)) == read_redactor(json.dumps(RESULT).replace("\\n", "\n")) == Reply()
    assert read_redactor('{"result": "MASK"}\n{"level": "info", "message": "done"}').rewrite == "MASK"


def test_a_debug_print_that_holds_a_reason_is_no_reply():
    assert read("{ ok: true, reason: 'not a lock file' }") == Reply()
