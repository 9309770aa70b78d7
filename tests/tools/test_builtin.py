import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from superagent.core.tool import Access
from superagent.core.tool_table import TOOLS
from superagent.documents.schemas import repair_schema, schema_problem
from superagent.tools.builtin import builtin_tools
from superagent.tools.cron import cron_tools
from superagent.tools.skill import skill_tool
from superagent.tools.subagent import subagent_tool


@pytest.fixture
def every_tool():
    scheduling = cron_tools(SimpleNamespace(is_self_paced=True), lambda task: False, in_repl=True)
    return [*builtin_tools(), skill_tool({}), subagent_tool({}, lambda definition: False), *scheduling]


def test_each_row_of_the_table_has_one_tool(every_tool):
    assert sorted(tool.name for tool in every_tool) == sorted(TOOLS)


def test_the_table_renames_only_arguments_that_exist(every_tool):
    for tool in every_tool:
        for agent, their_tool in TOOLS[tool.name].agents.items():
            assert set(their_tool.arguments) <= set(tool.parameters["properties"]), (tool.name, agent)


def test_exactly_the_tools_that_edit_have_a_preview(every_tool):
    for tool in every_tool:
        assert (tool.preview is not None) == (tool.access is Access.EDIT), tool.name


def test_every_schema_is_valid_as_it_stands(every_tool):
    for tool in every_tool:
        assert schema_problem(tool.parameters) == ""
        assert repair_schema(tool.parameters) == (tool.parameters, [])
        assert {tool.path_argument, tool.shell_argument} - {""} <= set(tool.parameters["properties"])


async def test_the_date_is_now_with_its_offset(call):
    before = datetime.now(UTC).replace(microsecond=0)
    told = datetime.fromisoformat((await call("system_date")).text.split()[0])
    assert before <= told <= datetime.now(UTC)


async def test_echo_returns_its_text(call):
    assert (await call("echo", text="$x é")).text == "$x é"


def test_checking_and_judging_a_read_imports_nothing_heavy(project):
    script = """
import sys
from superagent.permissions.policy import Permissions
from superagent.core.project import find_project
from superagent.documents.schemas import argument_problem
from superagent.settings import Settings
from superagent.tools.builtin import builtin_tools
project = find_project()
tool, args = builtin_tools()[0], {"file_path": "a", "offset": 2}
policy = Permissions(project, Settings.of(project), "default", [], [])
print(argument_problem(tool.parameters, args), policy.judge(tool, args).outcome)
print(*{"jsonschema", "regex", "pathspec", "yaml", "filelock"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.root).split() == [b"allow"]
