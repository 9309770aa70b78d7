"""Claude Code's way of calling a hook, and of reading its exit code and output."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from superagent.core import session_env
from superagent.core.frozen import frozen
from superagent.core.text import as_text, join_lines, one_line
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.formats.claude.output import parse_object, read_output
from superagent.hooks.formats.claude.payloads import payload_of
from superagent.hooks.printed import BrokenReply, GarbledVerdict
from superagent.hooks.replies import DENY_EXIT_CODE
from superagent.system.processes import ProcessResult
from superagent.system.storage import make_private_folder

VARIABLES = {"CLAUDE_PROJECT_DIR": "${SUPERAGENT_CWD}", "CLAUDE_CODE_SESSION_ID": "${SUPERAGENT_SESSION_ID}"}


@frozen
class ClaudeDialect:
    """The dialect of `command` and `http` handlers."""

    literals: Mapping[str, str] = field(default_factory=dict)  # Variables in which `${…}` must not expand.
    data_folder: Path | None = None  # A plugin's, which must exist when its code runs.
    reads_context: bool = False  # `{"context": …}` counts too.
    rewakes: bool = False  # It runs in the background, and the model reads its objection later.

    def request(self, handler: Handler, context: EventContext) -> Request:
        if self.data_folder:
            with suppress(OSError):
                make_private_folder(self.data_folder)
        variables = self.literals
        if context.event is Event.SESSION_START and handler.claude_rules:
            path = session_env.session_env_path(context.project)
            with suppress(OSError):
                make_private_folder(path.parent)
            variables = {**variables, session_env.VARIABLE: str(path)}
        return Request(
            kind="event",
            name=context.event.value,
            input=payload_of(context),
            host=context.host,
            env=variables,
            is_gate=handler.is_gate,
            is_private=context.event is Event.POST_TOOL,  # Any such handler may be a redactor.
        )

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        stderr = run.stderr.strip()
        if run.failure:
            failure = Reply(failure=f"it {run.failure}", reason=stderr, blocks=run.overflowed)
            return replies.denial_before_failure(handler, context, run) or failure
        try:
            reply = read_output(run.stdout, context, reads_context=self.reads_context)
        except BrokenReply as error:
            blocks = isinstance(error, GarbledVerdict)
            reply = Reply(failure="its reply is broken", failure_detail=str(error), blocks=blocks)

        if run.exit_code == 0:
            reply = replies.with_stderr_warning(reply, handler, context, run)
        elif reply.decision != "deny":
            missing = replies.missing_script(handler.action, run)
            if missing:
                # Exit code 2 blocks in Claude Code whatever its cause, and `gate || exit 2` relies on that.
                return Reply(failure=missing, blocks=run.exit_code == DENY_EXIT_CODE)
            if run.exit_code == DENY_EXIT_CODE:
                reply = Reply(decision="deny", reason=stderr, message=reply.message, halt=reply.halt)
            elif _counts_despite_exit_code(reply, handler, run):
                reply = reply._replace(message=f"{reply.message}\nIt replied, but {run.ending}.".strip())
            else:
                return Reply(failure=f"it {run.ending}", reason=stderr, blocks=reply.blocks)
        reply = reply._replace(reason=reply.reason or stderr)
        if self.rewakes and reply.decision == "deny":
            return Reply(context=join_lines(reply.reason or run.stdout.strip(), reply.context))
        return _with_claude_effect(reply, handler)


@frozen
class JudgeDialect(ClaudeDialect):
    """The dialect of a `prompt` handler, whose model answers `{"ok": …, "reason": …}`."""

    ends_turn: bool = True

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        if run.failure:
            return Reply(failure=f"it {run.failure}")
        # A model may put prose or a code fence around its JSON.
        start = run.stdout.find("{")
        end = run.stdout.rfind("}") + 1
        verdict = parse_object(run.stdout[start:end]) or {}
        if not isinstance(verdict.get("ok"), bool):
            quoted = f'"{one_line(run.stdout, 80)}"'
            return Reply(failure='the model answered with no "ok" in JSON', failure_detail=quoted)

        is_stop = handler.event is Event.STOP
        if verdict["ok"] or (is_stop and verdict.get("impossible") is True):
            return Reply()
        halt = self.ends_turn and not is_stop and not context.fields.get("isError")
        denial = Reply(decision="deny", reason=as_text(verdict.get("reason")), halt=halt)
        return _with_claude_effect(denial, handler)


def _counts_despite_exit_code(reply: Reply, handler: Handler, run: ProcessResult) -> bool:
    """Claude Code goes by a JSON reply whatever the exit code. A gate that fails closed does not."""
    if handler.is_gate and handler.fails_closed:
        return False
    if reply.decision == "ask":
        return True
    has_effect = reply._replace(warning="") != Reply()
    return has_effect and not reply.failure and run.stdout.lstrip().startswith("{")


def _with_claude_effect(reply: Reply, handler: Handler) -> Reply:
    """Make the reply do in our engine what it does on this event in Claude Code."""
    if reply.halt and handler.is_gate:
        return reply._replace(decision="deny")
    if handler.event is Event.POST_TOOL and reply.decision == "deny":
        return reply._replace(context=join_lines(reply.reason, reply.context))
    return reply
