import json

from hypothesis import given
from hypothesis import strategies as st

from superagent.core.messages import tool_message
from superagent.core.text import clean
from superagent.model.protocols.chat_request import RequestEncoder
from superagent.model.protocols.chat_stream import ResponseBuilder
from superagent.model.providers import ModelChoice
from tests.support.model_server import call_delta, check_request, delta

CHOICE = ModelChoice("openai", "m", "unused")
TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('😀{}"\\'), max_size=12)
ARGS = st.dictionaries(st.sampled_from("abc"), TEXT.map(clean) | st.integers() | st.just({}), max_size=3)
CALLS = st.lists(st.tuples(st.sampled_from(["read", "write"]), ARGS), max_size=4)


def slices(data, text):
    """Cut anywhere, the middle of a surrogate pair included."""
    encoded = text.encode("utf-16-le")
    units = "".join(chr(int.from_bytes(encoded[at : at + 2], "little")) for at in range(0, len(encoded), 2))
    cuts = sorted(data.draw(st.sets(st.integers(1, max(len(units), 1)), max_size=5)))
    return [units[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@given(
    TEXT,
    CALLS,
    st.sampled_from(["counted", "zero", "absent"]),
    st.sampled_from(["first", "repeated", "emptied", "absent"]),
    st.data(),
)
def test_the_answer_is_the_same_however_it_is_sliced_and_labelled(text, calls, indexes, ids, data):
    events = [delta(content=piece) for piece in slices(data, text)]
    for number, (name, args) in enumerate(calls):
        index = {"counted": {"index": number}, "zero": {"index": 0}, "absent": {}}[indexes]
        named = {"name": name} | ({} if ids == "absent" else {"id": f"id{number}"})
        later = {"repeated": named, "emptied": {"name": "", "id": ""}}.get(ids, {})
        for position, piece in enumerate(slices(data, json.dumps(args, ensure_ascii=False))):
            events.append(call_delta(arguments=piece, **index, **(later if position else named)))
    builder = ResponseBuilder("endpoint")
    shown = "".join(builder.add(event) for event in events)
    answer = builder.finish()
    assert shown == answer.text == clean(text)
    assert [(made.name, made.args) for made in answer.calls] == calls
    assert len({made.id for made in answer.calls}) == len(calls)
    assert not any(made.problem for made in answer.calls)


def test_interleaved_calls_follow_their_index():
    builder = ResponseBuilder("endpoint")
    builder.add(call_delta("f", '{"a"', index=0, id="x"))
    builder.add(call_delta("g", '{"b"', index=1, id="y"))
    builder.add(call_delta(None, ":1}", index=0))
    builder.add(call_delta(None, ":2}", index=1))
    assert [(made.id, made.args) for made in builder.finish().calls] == [("x", {"a": 1}), ("y", {"b": 2})]


JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "f", "{", "{}", "\ud83d", "\x00", "a b"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type"]), inner),
    max_leaves=3,
)


def shaped(**fields):
    return st.fixed_dictionaries({}, optional=fields) | JUNK


FRAGMENT = shaped(id=JUNK, index=JUNK, extra_content=JUNK, function=shaped(name=JUNK, arguments=JUNK))
DELTA = shaped(content=JUNK, reasoning_content=JUNK, tool_calls=st.lists(FRAGMENT, max_size=3))


@given(st.lists(DELTA, max_size=5), JUNK)
def test_any_deltas_give_a_message_that_servers_accept(deltas, usage):
    builder = ResponseBuilder(CHOICE.origin)
    for fields in [{"content": "Hi"}, *deltas]:
        builder.add({"choices": [{"delta": fields}], "usage": {"prompt_tokens": usage}})
    answer = builder.finish()
    results = [tool_message(made.id, "") for made in answer.calls]
    check_request(json.loads(RequestEncoder(CHOICE).encode([answer.message, *results], [], {})))
    assert isinstance(answer.input_tokens, int)
