"""Numbered writes to each store, and a check that a store holds every write up to a number."""

import asyncio
import json
from functools import partial
from itertools import count

from superagent.agent.conversation import Conversation, list_conversations
from superagent.core.messages import Message, ToolCall, tool_message
from superagent.hooks import activation
from superagent.schedule.cron_file import Job
from superagent.schedule.scheduler import Scheduler
from superagent.schedule.timing import Every
from superagent.settings import Settings
from superagent.tools.memory import MEMORY_RECALL, MEMORY_WRITE
from tests.support.console import RecordingConsole
from tests.support.tools import tool_context

PADDING = "é" * 10_000  # Several pages, so that a write can be torn.
KEPT = 5  # Jobs and notes. Older ones are cancelled or replaced.


class SettingsStore:
    def __init__(self, project):
        self.root, self.settings = project.root, Settings.of(project)

    def write(self, number):
        activation.change(self.settings, self.root, add=[f"hook-{number}"])

    def check(self, confirmed):
        assert {f"hook-{number}" for number in confirmed} <= {
            *activation.project_names(self.settings, self.root)
        }
        assert self.settings.read()["theirs"] == PADDING


class JobStore:
    def __init__(self, project):
        self.scheduler = Scheduler(project, RecordingConsole(), lambda task: "")

    def write(self, number):
        for old in [*self.scheduler.jobs.all()][:-KEPT]:
            self.scheduler.cancel(old)
        self.scheduler.add_job(Job(f"job{number}", PADDING, Every(60)))

    def check(self, confirmed):
        entries = {entry.id: (entry.task, entry.state) for entry in self.scheduler.entries()}
        assert {*entries.values()} == {(PADDING, "active")}
        assert f"job{confirmed[-1]}" in entries and len(entries) >= min(len(confirmed), KEPT)


class ConversationStore:
    def __init__(self, project):
        self.project, stored = project, list_conversations(project)
        self.conversation = Conversation.open(project, stored[0].id) if stored else Conversation.new(project)

    def write(self, number):
        call = ToolCall(f"c{number}", "echo", "{}")
        self.conversation.append(Message("assistant", (call,)))
        self.conversation.append(tool_message(call.id, PADDING))

    def check(self, confirmed):
        messages = self.conversation.messages
        self.conversation.close()
        assert self.conversation.copied_from is None
        results = {message.call_id: message.text for message in messages if message.role == "tool"}
        assert all(results[f"c{number}"] == PADDING for number in confirmed)
        assert [call.id for message in messages for call in message.calls] == [*results]


class MemoryStore:
    def __init__(self, project):
        self.remember, self.recall = (
            partial(tool.run, context=tool_context(project)) for tool in (MEMORY_WRITE, MEMORY_RECALL)
        )

    def write(self, number):
        note = {"name": f"note-{number % KEPT}", "content": json.dumps([number, PADDING], ensure_ascii=False)}
        asyncio.run(self.remember(note))

    def check(self, confirmed):
        notes = [json.loads(note.split("\n")[1]) for note in asyncio.run(self.recall({})).text.split("\n\n")]
        assert all(padding == PADDING for _, padding in notes)
        newest = {number % KEPT: number for number, _ in notes}
        assert all(newest[number % KEPT] >= number for number in confirmed)


def write_until_killed(kind, project, first, confirmations):
    store = kind(project)
    for number in count(first):
        store.write(number)
        confirmations.send(number)
