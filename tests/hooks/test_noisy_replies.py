"""In every dialect, no noise hides a denial, and no harmless output or echo blocks."""

import json
import pprint
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.text import compact_json
from superagent.hooks import replies
from superagent.hooks.definitions import Handler
from superagent.hooks.engine.verdicts import HandlerResult, notes
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.formats.cecli.dialects import ClassDialect, CommandDialect, metadata
from superagent.hooks.formats.claude.dialect import ClaudeDialect
from superagent.hooks.formats.hooks_json import HooksJsonDialect
from superagent.system.processes import ProcessResult
from tests.support.formats import specific

DIALECTS = {
    "native": replies,
    "hooks.json": HooksJsonDialect(),
    "claude": ClaudeDialect(),
    "cecli": CommandDialect(()),
    "class": ClassDialect(internal=True),
}
DENY = '{"decision": "deny"}'
DENIALS = [
    {"decision": "deny", "reason": "why"},
    {"reason": "why", "decision": "block"},
    specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="why"),
    {"permissionDecision": "deny", "permissionDecisionReason": "why"},
    {"permission": "deny", "agent_message": "why"},
    {"cancel": True, "errorMessage": "why"},
    {"continue": False, "stopReason": "why"},
]
NOTATIONS = {
    "json": json.dumps,
    "pretty": lambda value: json.dumps(value, indent=2),
    "crlf": lambda value: json.dumps(value, indent="\t").replace("\n", "\r\n"),
    "colour": lambda value: json.dumps(value).replace(": ", "\x1b[0m: \x1b[1;32m"),
    "repr": repr,
    "pprint": lambda value: pprint.pformat(value, width=30),
}
HARMLESS = [
    *("checking... ", "ok", "\n", "\r\n", "\r", "  ", "\ufeff", "\x1b[31m", "\x1b[0m", "[1/3] ", "✓ 秘密 "),
    *(
        "it's fine",
        '"',
        "}",
        "a {b} ",
        "${HOME}",
        '{"level": "info"}',
        "INFO {'took': 3} ",
        "permission denied.",
    ),
]
NOISE = st.lists(st.sampled_from(HARMLESS), max_size=5).map("".join)
ANY_NOISE = st.lists(
    st.sampled_from(
        [*HARMLESS, "{", '{"', "{'", '{"decision": "allow"}\n', '{"message": "hi"}\n', "sessionId"]
    )
    | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5),
    max_size=5,
).map("".join)
VERDICT_LIKE = st.lists(
    st.sampled_from(
        [DENY, "{'decision': 'deny'}", "decision: deny", '{"continue": false}', "\n", "echo ", "'"]
    ),
    max_size=4,
).map("".join)


@pytest.fixture(autouse=True)
def no_transcript(monkeypatch):
    for module in ("output", "dialect"):
        monkeypatch.setattr(f"superagent.hooks.formats.claude.{module}.payload_of", claude_payload)


def claude_payload(context):
    return {"session_id": "s", "tool_name": "t", "tool_input": context.fields["args"]}


def sent_to(dialect, context):
    if dialect in ("cecli", "class"):
        return metadata(context)
    return DIALECTS[dialect].request(handler_of(dialect, context.event), context).input


def handler_of(dialect, event, **options):
    options.setdefault("fails_closed", dialect != "claude")
    return Handler("guard", "guard", event, None, DIALECTS[dialect], **options)


def run(dialect, stdout, args=None, *, result=None, process=None, **options):
    """The result of a gate that printed this, or with `result`, of a `post_tool` handler."""
    event = Event.PRE_TOOL
    fields = {"toolName": "t", "args": args or {"command": "ls"}}
    if result is not None:
        event = Event.POST_TOOL
        fields |= {"result": result, "isError": False}
    host = SimpleNamespace(session_id="s", subagent="")
    context = EventContext(event, fields, SimpleNamespace(root=Path("/p")), host, names=("t",))
    if callable(stdout):
        stdout = stdout(sent_to(dialect, context))
    handler = handler_of(dialect, event, **options)
    finished = ProcessResult(**{"exit_code": 0, "stdout": stdout} | (process or {}))
    return HandlerResult(handler, context, finished, DIALECTS[dialect].reply(handler, context, finished))


def warnings(result):
    return "\n".join(note.text for note in notes(result) if note.level == "warning")


@settings(max_examples=200)
@given(
    st.sampled_from(sorted(DIALECTS)),
    st.tuples(ANY_NOISE, ANY_NOISE),
    st.sampled_from(DENIALS),
    st.sampled_from(sorted(NOTATIONS)),
    VERDICT_LIKE,
    st.sampled_from([lambda payload: "", json.dumps, repr]),
)
def test_whatever_surrounds_a_denial_it_blocks(dialect, noise, denial, notation, text, echo):
    before, after = noise
    printed = NOTATIONS[notation](denial)
    result = run(dialect, lambda payload: echo(payload) + before + printed + after, {"command": f"rm {text}"})
    assert result.decision == "deny"


@settings(max_examples=200)
@given(st.sampled_from(sorted(DIALECTS)), NOISE, NOISE, st.sampled_from(sorted(NOTATIONS)), VERDICT_LIKE)
def test_harmless_output_and_an_echo_never_block(dialect, before, after, notation, text):
    args = {"command": text, "items": [{"decision": "deny"}]}
    for echo in (lambda payload: "", NOTATIONS[notation]):
        result = run(dialect, lambda payload, echo=echo: f"{before}{echo(payload)}\n{after}", args)
        assert (result.decision, warnings(result)) == (None, "")


@given(st.sampled_from(["native", "hooks.json", "claude"]), NOISE, NOISE, st.sampled_from(sorted(NOTATIONS)))
def test_whatever_surrounds_a_redaction_it_is_never_lost_silently(dialect, before, after, notation):
    reply = {"result": "MASK"}
    if dialect == "claude":
        reply = specific("PostToolUse", updatedToolOutput="MASK")
    printed = before + NOTATIONS[notation](reply) + after
    result = run(dialect, printed, result="secret", rewrites=dialect == "native")
    is_hidden = result.reply.rewrite == "MASK" or result.withholds
    assert is_hidden or (dialect != "native" and warnings(result))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("denial", DENIALS)
def test_each_agents_form_denies_with_its_reason(dialect, denial):
    result = run(dialect, f"checking... {json.dumps(denial)} done")
    assert (result.decision, result.reply.failure) == ("deny", "")
    assert result.sentence.endswith(": why")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "stdout",
    [
        f'{DENY}\n{{"decision": "allow"}}',
        f'{DENY}\n{{"decision": "ask"}}',
        f'{DENY}\n{{"message": 5}}',
        '{"decision": "deny", "reason": "x", "decision": "allow"}',
        '{"decision": "DENY"}',
        f"[{DENY}]",
        json.dumps(DENY),
        'checking... {"decision": "de',
        'checking... {"reason": "a\nb", "decision": "deny"}',
        "checking... {decision:deny}",
        "decision:deny reason:why",
        '=> {:decision=>"deny"}',
        "\ufffd".join(DENY),
        "{ x\n" * 5_000 + DENY,
        '{"x\n' * 5_000 + DENY,
        '{"x\n' * 5_000 + '{"hookSpecificOutput": {"permission_decision": "defer"}}',
    ],
    ids=lambda stdout: stdout[-45:],
)
def test_an_odd_denial_blocks(dialect, stdout):
    assert run(dialect, stdout).decision == "deny"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_question_survives_noise_and_a_later_allow(dialect):
    assert run(dialect, 'hm {"decision": "ask"}\n{"decision": "allow"}').decision == "ask"


def test_a_later_allow_does_not_hide_a_misspelt_denial():
    assert run("native", '{"decision": "denny"}\n{"decision": "allow"}').decision == "deny"


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "stdout",
    [
        '{"decison": "deny"}',
        'checking... {"desicion": "ask"}',
        '{"Decision": "deny"}',
        '{"verdict": "deny"}',
        '{"output": {"decision": "deny"}}',
        '{"ok": false}',
        "DENY",
        "my decision: deny",
    ],
)
def test_a_near_verdict_warns(dialect, stdout):
    result = run(dialect, stdout)
    assert result.decision is None
    assert warnings(result)


@pytest.mark.parametrize("dialect", ["native", "hooks.json", "claude"])
def test_a_verdict_on_stderr_warns(dialect):
    assert "went to stderr" in warnings(run(dialect, "", process={"stderr": DENY}))


@pytest.mark.parametrize(
    "stdout", ['saw {"decision": "allow"}', specific("PreToolUse", permissionDecision="allow")]
)
def test_only_a_native_allow_on_its_own_line_skips_a_question(stdout):
    result = run("native", stdout if isinstance(stdout, str) else json.dumps(stdout))
    assert result.decision is None
    assert "ignored" in warnings(result)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_gate_may_quote_the_command(dialect):
    args = {"command": f"echo '{DENY}' > reply.json"}
    for quote in (args["command"], repr(args), json.dumps(args)):
        assert run(dialect, f"checking {quote}\n", args).decision is None
        assert run(dialect, f"checking {quote} {DENY}\n", args).decision == "deny"


@pytest.mark.parametrize(
    "args",
    [
        {"command": DENY},
        {"command": f"checking {DENY}"},
        {"command": f"{DENY} done"},
        {"command": 'g {"decision": "deny"'},
        {"content": f"checking {DENY} done", "file_path": ".env"},
        {"decision": "deny"},
    ],
)
def test_arguments_that_copy_the_denial_do_not_make_it_an_echo(args):
    assert run("native", f"checking {DENY} done", args).decision == "deny"
    assert run("native", "checking {'decision': 'deny'}", args).decision == "deny"


@pytest.mark.parametrize("denial", [DENY, "{'decision': 'deny'}"])
@pytest.mark.parametrize("notation", [compact_json, repr])
def test_a_denial_after_an_echo_that_was_cut_short_blocks(notation, denial):
    args = {"command": f"echo {DENY} {DENY}"}
    for cut in range(150):
        result = run("native", lambda payload, cut=cut: notation(payload)[:cut] + denial, args)
        assert result.decision == "deny", result.run.stdout


@pytest.mark.parametrize(
    "denial",
    [
        lambda payload: {"decision": "deny"} | payload | {"args": "left out"},
        lambda payload: {"sessionId": "s", "decision": "deny"},
        lambda payload: payload | {"decision": "deny"},
    ],
)
def test_a_denial_that_quotes_the_payload_is_no_echo(denial):
    result = run("native", lambda payload: f"no {denial(payload)}", {"a": DENY, "b": DENY})
    assert result.decision == "deny"


@pytest.mark.parametrize(
    "stdout",
    [
        'masking... {"result": "MASK"}',
        "masking... {'result': 'MASK'}",
        '{"reslt": "MASK"}',
        json.dumps(specific("PostToolUse", updatedToolOutput="MASK")),
        '{"continue": false}',
    ],
)
def test_a_redaction_that_cannot_be_read_withholds(stdout):
    assert run("native", stdout, result="secret", rewrites=True).withholds


def test_a_redactors_warning_quotes_nothing():
    shown = warnings(run("native", '{"secret": "blocked"}', result="secret", rewrites=True))
    assert "looks like a reply" in shown
    assert "secret" not in shown


def test_a_claude_redaction_counts_among_other_output():
    stdout = f"masking... {json.dumps(specific('PostToolUse', updatedToolOutput='MASK'))}\ndone"
    assert run("claude", stdout, result="secret").reply.rewrite == "MASK"


@pytest.mark.parametrize("dialect", ["native", "claude"])
def test_a_denial_before_a_timeout_stands_where_failures_only_warn(dialect):
    process = {"exit_code": None, "failure": "timed out"}
    assert run(dialect, DENY, process=process, fails_closed=False).decision == "deny"
    assert run(dialect, "checking", process=process, fails_closed=False).decision is None
