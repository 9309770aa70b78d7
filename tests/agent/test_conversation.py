import os
import subprocess
import sys
from dataclasses import replace

import pytest

from superagent.agent.conversation import INTERRUPTED, Conversation, list_conversations
from superagent.core.errors import ConfigError
from superagent.core.message_codec import message_to_json
from superagent.core.messages import Message, ToolCall, text_message, tool_message
from tests.support.files import write
from tests.support.model_server import check_messages

USER = text_message("user", "Line one\u2028é")
CALLS = Message("assistant", (ToolCall("a", "f", "{}"), ToolCall("b", "f", "{}")))
ANSWER = text_message("assistant", "Done.")


def result(call_id, text="ok"):
    return tool_message(call_id, text)


def check_history(messages):
    check_messages([message_to_json(message) for message in messages])


def stored(project, *messages):
    conversation = Conversation.new(project)
    for message in messages:
        conversation.append(message)
    conversation.close()
    return conversation


def reopened(project, conversation_id):
    conversation = Conversation.open(project, conversation_id)
    conversation.close()
    return conversation


def start_writer(project, program):
    opening = f"""
from superagent.agent.conversation import Conversation
from superagent.core.messages import Message, Text, ToolCall
from superagent.core.project import find_project
conversation = Conversation.new(find_project({str(project.root)!r}))
conversation.append({USER!r})
print(conversation.id, flush=True)
"""
    command = [sys.executable, "-c", opening + program]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_there_is_no_file_until_it_is_needed_and_then_a_private_one(project):
    conversation = Conversation.new(project)
    conversation.answer_open_calls("unused")
    assert not conversation.stored
    assert not project.state_folder.exists()
    conversation.save()
    conversation.close()
    assert conversation.stored
    assert conversation.path.stat().st_mode & 0o777 == 0o600
    assert reopened(project, conversation.id).messages == []


def test_a_file_cut_at_any_byte_resumes_with_a_usable_history(project):
    original = stored(project, USER, CALLS, result("a"), result("b"), ANSWER)
    data = original.path.read_bytes()
    for size in range(len(data) + 1):
        original.path.write_bytes(data[:size])
        conversation = Conversation.open(project, original.id)
        whole_lines = max(data[:size].count(b"\n") - 1, 0)
        assert conversation.messages[:whole_lines] == original.messages[:whole_lines]
        conversation.append(ANSWER)
        conversation.close()
        check_history(conversation.messages)
        assert reopened(project, original.id).messages == conversation.messages


@pytest.mark.parametrize("damaged", range(6))
def test_a_damaged_line_costs_only_what_depends_on_it(project, damaged):
    original = stored(project, USER, CALLS, result("a"), result("b"), ANSWER, USER)
    lines = original.path.read_bytes().split(b"\n")
    lines[damaged] = b"\x00\xff{"
    original.path.write_bytes(b"\n".join(lines))
    messages = reopened(project, original.id).messages
    assert messages[-1] == USER
    check_history(messages[:-1])


def test_a_second_opener_gets_a_copy_until_the_writer_is_killed(project):
    program = (
        f"conversation.append({CALLS!r}); conversation.append({result('a')!r}); print(flush=True); input()"
    )
    with start_writer(project, program) as writer:
        conversation_id = writer.stdout.readline().strip()
        writer.stdout.readline()
        copy = reopened(project, conversation_id)
        assert copy.copied_from == conversation_id != copy.id
        assert INTERRUPTED not in copy.path.with_stem(conversation_id).read_text()
        writer.kill()
    resumed = reopened(project, conversation_id[:8])
    assert (resumed.id, resumed.copied_from) == (conversation_id, None)
    assert resumed.messages == [USER, CALLS, result("a"), result("b", INTERRUPTED)]
    assert reopened(project, copy.id).messages == resumed.messages


def test_what_a_full_disk_refused_is_written_once_there_is_room(project):
    program = f"""
import resource
from superagent.core.errors import SuperagentError
before = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (conversation.path.stat().st_size + 9, before[1]))
try:
    conversation.append({ANSWER!r})
except SuperagentError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, before)
conversation.append({USER!r})
"""
    conversation_id, complaint = start_writer(project, program).communicate()[0].splitlines()
    assert "could not be saved" in complaint
    assert reopened(project, conversation_id).messages == [USER, ANSWER, USER]


def test_replacing_the_history_only_adds_to_the_file(project):
    conversation = Conversation.open(project, stored(project, USER, ANSWER).id)
    before = conversation.path.read_bytes()
    conversation.replace_history([USER])
    conversation.close()
    assert conversation.path.read_bytes().startswith(before)
    assert reopened(project, conversation.id).messages == [USER]


@pytest.mark.parametrize("usage_first", [True, False])
def test_context_is_the_last_known_size_plus_an_estimate(project, usage_first):
    conversation = Conversation.new(project)
    conversation.append(USER)
    steps = [lambda: conversation.record_usage(500, 20), lambda: conversation.append(ANSWER)]
    for step in steps if usage_first else reversed(steps):
        step()
    assert conversation.context_tokens == 520
    conversation.append(text_message("user", "x" * 4000))
    conversation.record_usage(0, 0)
    conversation.close()
    for each in (conversation, reopened(project, conversation.id)):
        assert each.context_tokens == pytest.approx(1520, abs=20)
        assert each.total_tokens == 520


def test_a_newer_format_is_refused_and_left_alone(project):
    path = write(Conversation.new(project).path, '{"version":2}\n{"torn')
    with pytest.raises(ConfigError, match="Upgrade"):
        Conversation.open(project, path.stem)
    assert path.read_text() == '{"version":2}\n{"torn'
    assert "newer" in list_conversations(project)[0].title


@pytest.mark.parametrize(("prefix", "words"), [("ab", "Several"), ("", "no conv"), ("../*", "no conv")])
def test_an_unknown_or_ambiguous_id_is_refused(project, prefix, words):
    for name in ("ab1", "ab2"):
        write(Conversation.new(project).path.with_stem(name), "")
    with pytest.raises(ConfigError, match=words):
        Conversation.open(project, prefix)


def test_the_list_is_newest_first_and_titled_with_what_was_typed(project):
    older, newer = stored(project, USER), stored(project, replace(USER, title="/review\nall"))
    os.utime(older.path, (1, 1))
    assert [(summary.id, summary.title) for summary in list_conversations(project)] == [
        (newer.id, "/review all"),
        (older.id, "Line one é"),
    ]


def test_only_the_files_that_were_seen_last_are_remembered(project, monkeypatch):
    monkeypatch.setattr("superagent.agent.conversation.MAX_SEEN_FILES", 2)
    conversation = Conversation.new(project)
    for name in "abac":
        conversation.note_file(name, "digest")
    assert list(conversation.seen_files) == ["a", "c"] and not conversation.stored
