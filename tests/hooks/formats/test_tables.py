"""A new row in the table of tools or of events is all that Claude Code's format needs."""

import json
import subprocess
import sys

# The formats read the tables on import, so the rows are added in a process of their own.
WITH_NEW_ROWS = """
import json
from pathlib import Path
from types import SimpleNamespace
from superagent.core.environment import Environment

from superagent.core.project import find_project
from superagent.core.tool import Access
from superagent.core.tool_table import TOOLS, AgentTool, ToolSpec
from superagent.hooks.event_table import EVENTS, Event, EventField, EventSpec

TOOLS["notebook"] = ToolSpec(
    Access.EDIT, path_argument="book", agents={"claude": AgentTool(("Notebook", "Jupyter"), {"book": "file_path"})}
)
EVENTS[Event.POST_COMMAND] = EventSpec(
    (EventField("command", "", ("typed_line",)), EventField("name", "")), agents={"claude": ("CommandDone",)}
)

from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude import payloads, tool_names
from superagent.hooks.formats.claude.rules import read_condition
from superagent.hooks.formats.matchers import read_matcher
from superagent.hooks.formats.named_events import event_name, read_named_event

project = find_project()
host = SimpleNamespace(subagent="")
entry = Fields({"matcher": "Jupyter", "if": "Notebook(./books/**)"}, "test")


def call(path):
    return EventContext(Event.PRE_TOOL, {"args": {"book": path}}, project, host, ("notebook",))
"""


def evaluate(project, expression):
    script = f"{WITH_NEW_ROWS}\nprint(json.dumps({expression}))"
    done = subprocess.run([sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_new_file_tool_is_translated_and_matched(project):
    found = evaluate(
        project,
        """{
            "input": tool_names.claude_input("notebook", {"book": "a.ipynb"}, Path("/p"), env=Environment({})),
            "args": tool_names.native_args(tool_names.native_name("Jupyter"), {"file_path": "a"}),
            "matcher": read_matcher(entry, read_named_event("PreToolUse", entry))[0].test(call("a")),
            "if": [
                read_condition(entry, read_named_event("PreToolUse", entry))[0].test(call(path))
                for path in ("other/../books/a.ipynb", "other/a.ipynb")
            ],
        }""",
    )
    assert found == {
        "input": {"file_path": "/p/a.ipynb"},
        "args": {"book": "a"},
        "matcher": True,
        "if": [True, False],
    }


def test_a_new_event_is_read_and_gets_its_fields(project):
    context = 'EventContext(Event.POST_COMMAND, {"command": "/help", "name": "help"}, project, host)'
    found = evaluate(
        project,
        f'[read_named_event("CommandDone", entry).event, event_name({context}), payloads._event_fields({context})]',
    )
    assert found == ["post_command", "CommandDone", {"typed_line": "/help"}]
