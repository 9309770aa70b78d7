"""Files that a release wrote keep opening whole, and those of a newer release are left alone."""

import json
import re
import shutil
from pathlib import Path

import pytest

from superagent.agent.conversation import Conversation
from superagent.authoring.cases import read_cases
from superagent.authoring.journal_entries import read_entries
from superagent.core.errors import ConfigError
from superagent.core.message_codec import message_from_json, message_to_json
from superagent.export.fire.stop_retries import StopRetryCounter
from superagent.export.record import read_exports
from superagent.hooks import activation
from superagent.hooks.engine.journal import Journal
from superagent.hooks.loading.lock_file import LockEntry, change_lock, read_lock
from superagent.hooks.loading.trust import TrustStore
from superagent.schedule.cron_file import Job
from superagent.schedule.loops import Loop
from superagent.schedule.scheduler import Scheduler
from superagent.schedule.timing import Every
from superagent.settings import Settings
from superagent.tools.memory import recall_memory
from superagent.ui.history import PromptHistory
from tests.schedule.clock import ManualClock
from tests.support.files import REPOSITORY, write
from tests.support.model_server import check_messages

FIXTURES = REPOSITORY / "tests/fixtures/v1"
CONVERSATION = "47a84347f867"
WRITTEN_AT = 1798186267


@pytest.fixture
def places(project):
    """Puts each fixture where the product keeps it."""
    state, schedules = project.state_folder, project.state_folder / "schedules"
    in_state = ("exports.json", "history.jsonl", "hooks.json", "journal.jsonl", "sent-back.json")
    places = {name: state / name for name in in_state} | {
        "case.json": project.hooks_folder / "sentry/tests/case.json",
        "conversation.jsonl": state / f"conversations/{CONVERSATION}.jsonl",
        "cron.json": project.root / ".agent/cron.json",
        "hooks.lock": project.hooks_folder / "hooks.lock",
        "jobs.json": schedules / "jobs.json",
        "loops.json": schedules / f"loops/{CONVERSATION}.json",
        "memory.md": project.root / ".agent/memory/test-commands.md",
        "model-config.json": project.settings_folder / "model-config.json",
        "runs.jsonl": schedules / "runs.jsonl",
    }
    for fixture in FIXTURES.iterdir():
        shutil.copy(fixture, write(places[fixture.name], ""))
    return places


@pytest.fixture
def scheduler(project, console, places):
    clock = ManualClock()
    clock.time = WRITTEN_AT
    scheduler = Scheduler(project, console, lambda task: "", clock)
    scheduler.attach(CONVERSATION)
    return scheduler


def test_settings(project, places):
    settings = Settings.of(project)
    assert activation.project_names(settings, Path("/srv/shop")) == ["sentry"]
    assert settings.get("projects", dict) == {"/srv/shop": {"allow": ["bash(git status *)"]}}


def test_a_conversation(project, places):
    conversation = Conversation.open(project, CONVERSATION)
    conversation.close()
    messages = [message_to_json(message) for message in conversation.messages]
    assert [each["role"] for each in messages] == ["user", "assistant"] * 3 + ["tool", "assistant"]
    assert messages[0]["content"].endswith("The user keeps notes.") and messages[-1]["content"] == "Clean."
    assert (conversation.context_tokens, conversation.total_tokens) == (1919, 9223)
    check_messages([{key: value for key, value in each.items() if key != "_title"} for each in messages])
    assert conversation.path.read_bytes() == (FIXTURES / "conversation.jsonl").read_bytes()


def test_a_conversations_messages_are_written_as_the_release_wrote_them():
    records = [json.loads(line) for line in (FIXTURES / "conversation.jsonl").read_bytes().splitlines()]
    stored = [record["message"] for record in records if "message" in record]
    stored += [message for record in records for message in record.get("history", [])]
    rewritten = [message_to_json(message_from_json(message)) for message in stored]
    assert stored and json.dumps(rewritten) == json.dumps(stored)


def test_schedules_keep_their_approval_and_their_runs(scheduler):
    loop, job = scheduler.entries()
    assert (loop.id, loop.task, loop.schedule) == ("8bafc705", "watch the build", "every 5m")
    assert (job.task, job.label, job.state, job.last_outcome) == (
        "check the deploy",
        "deploy",
        "active",
        "done",
    )
    assert job.schedule == "cron 0 9 * * 1 Europe/Paris, at most 3×, if true"
    scheduler.clock.time = job.next_run
    assert scheduler.jobs.claim(job.id, "another").last_answer == "All is well."
    scheduler.close()
    (run,) = scheduler.log.read()
    assert (run.id, run.outcome, run.tokens, run.conversation) == (job.id, "done", 1785, CONVERSATION)


def test_the_journal(project, console, places):
    entries = list(read_entries(Journal(project, console).entries()))
    assert [entry.kind for entry in entries] == ["skipped", "event", *["skipped"] * 4, "event"]
    assert (entries[0].hook, entries[0].reason) == ("sentry", "wants tool_name: echo")
    assert (entries[1].decision, entries[1].input["args"]) == ("deny", {"text": "forbidden"})


def test_what_is_kept_about_hooks(project, places):
    trust = TrustStore(project)
    trust.reread()
    digest = "bf222d8aaa55d71353166b33a4eb8719f264c0b0ea52f0184d141bdd7f74bb1b"
    assert (trust.get("sentry"), trust.offered) == ((digest, True, True, False), {"sentry"})
    assert read_lock(project) == {
        "sentry": LockEntry("../sentry", commit="b99f1eb5c6d439c21f7efade2e061965d79fcdd0")
    }
    export = read_exports(project)["claude"]
    assert export.events == {"user_prompt": False, "pre_tool": True, "stop": False} and export.includes(
        "sentry"
    )


def test_a_test_case(project, places):
    [case] = read_cases(places["case.json"], project).values()
    assert case.given == ("event", "pre_tool", {"toolName": "echo", "args": {"text": "forbidden"}}, "")
    assert case.expected == ("deny", ("That word is forbidden.",), (), None, None, None)


def test_memory_and_history(project, places):
    assert recall_memory(project) == "## test-commands\nRun `make test` in the café."
    assert [*PromptHistory(places["history.jsonl"]).load_history_strings()] == [
        "two\nlines",
        "remember how to test",
    ]


def send_back(project):
    StopRetryCounter(project, {"session_id": "one", "stop_hook_active": True}).add("Go on.")


def test_the_count_of_sends_back(project, places):
    send_back(project)
    assert json.loads(places["sent-back.json"].read_text())["last"]["one"]["times"] == 2


USES = {
    "case.json": lambda project, _: read_cases(project.hooks_folder / "sentry/tests/case.json", project),
    "conversation.jsonl": lambda project, _: Conversation.open(project, CONVERSATION),
    "cron.json": lambda _, scheduler: scheduler.add_job(Job("new", "task", Every(60))),
    "exports.json": lambda project, _: read_exports(project),
    "hooks.json": lambda project, _: TrustStore(project).save(["new"]),
    "hooks.lock": lambda project, _: change_lock(project, {"sentry": None}),
    "jobs.json": lambda _, scheduler: scheduler.cancel("ba087cc3"),
    "loops.json": lambda _, scheduler: scheduler.add_loop(Loop("new", "task", WRITTEN_AT, WRITTEN_AT)),
    "model-config.json": lambda project, _: activation.change(Settings.of(project), None, ["new"]),
    "runs.jsonl": lambda _, scheduler: scheduler.log.read(),
    "sent-back.json": lambda project, _: send_back(project),
}


def make_newer(path):
    return write(path, re.sub(r'("(?:version|journal)": ?)1\b', r"\g<1>99", path.read_text()))


@pytest.mark.parametrize("name", USES)
def test_a_newer_file_is_refused_and_nothing_is_written(project, scheduler, places, name):
    make_newer(places[name])
    before = [path.read_bytes() for path in places.values()]
    with pytest.raises(ConfigError, match=f"{places[name].name}: its format version is 99.*Upgrade"):
        USES[name](project, scheduler)
    assert [path.read_bytes() for path in places.values()] == before


def test_newer_lines_of_the_journal_are_counted(project, console, places):
    make_newer(places["journal.jsonl"])
    assert list(Journal(project, console).entries()) == []
    assert "7 lines in a newer format" in console.text
