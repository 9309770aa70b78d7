"""Whatever the mix of hooks, rewrites and failures, a tool runs only with arguments that every guard accepted."""

import asyncio
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from superagent.app import App, Config
from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.tool import Access, Tool, ToolResult, object_schema
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Predicate
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.system.processes import ProcessResult
from tests.support.console import RecordingConsole

LETTERS = st.sampled_from("abc")
REFUSALS = {
    "deny": ProcessResult(0, '{"decision": "deny"}'),
    "exit 2": ProcessResult(2),
    "crash": ProcessResult(1, '{"decision": "allow"}'),
    "timeout": ProcessResult(failure="timed out"),
    "broken reply": ProcessResult(0, '{"decision": "denny"}'),
    "our own fault": None,
}


@dataclass
class Script:
    """Refuses text that holds `dislikes`. Otherwise it accepts, and adds `appends` where that is missing."""

    dislikes: str
    refusal: str
    decision: str | None
    appends: str
    pauses: int
    accepted: list = field(default_factory=list)

    async def run(self, request):
        for _ in range(self.pauses):
            await asyncio.sleep(0)
        text = request.input["args"]["text"]
        if self.dislikes in text:
            return REFUSALS[self.refusal] or 1 / 0
        self.accepted.append(text)
        rewrite = {} if self.appends in text else {"args": {"text": text + self.appends}}
        return ProcessResult(0, json.dumps({"decision": self.decision} | rewrite))


class UndeclaredRewrites:
    """A format whose handlers may rewrite without saying so beforehand."""

    request = staticmethod(replies.request)

    def reply(self, handler, occurrence, run):
        declared = Handler(handler.hook, handler.name, handler.event, handler.action, replies, rewrites=True)
        return replies.reply(declared, occurrence, run)


SCRIPTS = st.builds(
    Script,
    dislikes=st.text("abc", min_size=1, max_size=2),
    refusal=st.sampled_from(sorted(REFUSALS)),
    decision=st.sampled_from([None, "allow", "ask"]),
    appends=LETTERS,
    pauses=st.integers(0, 3),
)


class Guards(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.loop = tempfile.TemporaryDirectory(), asyncio.new_event_loop()
        root = Path(self.folder.name).resolve()
        self.console = RecordingConsole()
        self.app = App(
            Config(Project(root, root, root / "settings", Environment({})), deny=["act(*cb*)"]), self.console
        )
        self.handlers, self.guards, self.ran = [], {}, []
        schema = object_schema("text", text={"type": "string"})
        self.app.agent.pipeline.offer([Tool("act", "", schema, self.act, Access.EXECUTE)])

    async def act(self, args, context):
        self.ran.append(args["text"])
        return ToolResult("")

    @rule(
        script=SCRIPTS,
        kind=st.sampled_from(["guard", "guard", "declared", "undeclared", "advisory"]),
        hook=st.sampled_from(["h1", "h2", "h3"]),
        priority=st.integers(1, 3),
        needs=st.sampled_from(["", "", "a", "b", "c"]),
    )
    def add_handler(self, script, kind, hook, priority, needs):
        matches = (Predicate(needs, lambda it: needs in it.fields["args"]["text"]),)
        dialect = UndeclaredRewrites() if kind == "undeclared" else replies
        handler = Handler(
            hook,
            kind,
            Event.PRE_TOOL,
            script,
            dialect,
            matches,
            priority,
            kind != "advisory",
            rewrites=kind == "declared",
        )
        self.handlers.append(handler)
        if kind == "guard":
            script.appends, self.guards[handler] = "", needs

    @rule(position=st.integers(0, 9))
    def remove_handler(self, position):
        for handler in self.handlers[position : position + 1]:
            self.handlers.remove(handler)
            self.guards.pop(handler, None)

    @rule(texts=st.lists(st.text("abc", max_size=2), min_size=3, max_size=3))
    def call(self, texts):
        hub = self.app.hooks
        for text in texts:
            self.ran.clear()
            self.console.answers = ["once"]
            for handler in self.handlers:
                handler.action.accepted.clear()
            hub.selector, hub.changed = Selector(self.handlers, hub.journal), lambda names: set()
            self.loop.run_until_complete(self.app.agent.pipeline.call("act", {"text": text}))
            assert self.ran == [text] or self.handlers or "cb" in text
            for ran in self.ran:
                assert "cb" not in ran
                assert all(
                    ran in guard.action.accepted for guard, needs in self.guards.items() if needs in ran
                )

    def teardown(self):
        self.loop.run_until_complete(self.app.close())
        self.loop.close()
        self.folder.cleanup()


TestGuards = Guards.TestCase
TestGuards.settings = settings(max_examples=150, stateful_step_count=14)
