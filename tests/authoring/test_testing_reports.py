import json
from xml.etree import ElementTree

import pytest

from superagent.core.project import find_project
from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, handler
from tests.support.workbench import GUARD, guard, guard_files, publish


def case(decision, event="pre_tool", **payload):
    return {"event": event, "payload": payload, "expect": {"decision": decision}}


DENIED = case("deny", toolName="echo", args={"text": "forbidden"})


@pytest.mark.parametrize("prefix", ["", "one/", "hooks/one/", "plugins/one/", "internal-hooks/one/"])
def test_a_hook_is_checked_and_tested_in_its_own_repository(tmp_path, prefix):
    publish(tmp_path / "one", guard_files(prefix) | {f"{prefix}tests/denies.json": DENIED})
    repository = find_project(tmp_path / "one")
    assert superagent(repository, "ih", "check", ".").returncode == 0
    tested = superagent(repository, "ih", "test", ".", "--json")
    assert json.loads(tested.stdout) == [{"hook": "one", "case": "denies", "passed": True, "message": ""}]

    write(tmp_path / "one" / prefix / "guard.sh", "if then\n")
    assert "syntax error" in superagent(repository, "ih", "check", f"./{prefix}").stdout
    assert superagent(repository, "ih", "test", ".").returncode == 1


async def test_a_plugin_is_tested_by_its_path(ih, tmp_path):
    command = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/gate.sh"'}
    files = {
        "hooks/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [command]}]}},
        "gate.sh": "echo No. >&2; exit 2\n",
        "tests/denies.json": DENIED,
    }
    publish(tmp_path / "plugin", files)
    assert await ih("check ../plugin") == (0, "✓ plugin\nNo problem found.")
    assert await ih("test ../plugin") == (0, "✓ plugin/denies\n1 case passed.")


async def test_a_folder_without_hooks_is_no_pass(project, ih):
    (project.root / "src").mkdir()
    for command in ("check", "test"):
        ran = await ih(f"{command} src")
        assert ran.code == 1 and "holds no hook" in ran.text


async def test_hooks_without_cases_are_named(project, ih):
    guard(project, files={"tests/denies.json": DENIED})
    guard(project, name="untested")
    ran = await ih("test")
    assert ran.code == 0 and "No cases: untested." in ran.text


def test_reports_are_valid_whatever_a_hook_prints(project):
    noise = r"printf '\033[31m<a> & ]]> \000\377\357\277\276' >&2"
    files = {"tests/a <&>.json": DENIED, "tests/fine.json": case("none", toolName="echo")}
    guard(project, noise, files)
    ran = superagent(project, "ih", "test", "--json", "--junit", "reports/hooks.xml")
    failed, passed = json.loads(ran.stdout)
    assert ran.returncode == 1 and passed["passed"]
    assert failed["case"] == "a <&>" and "Expected the decision deny" in failed["message"]

    suite = ElementTree.parse(project.root / "reports/hooks.xml").find("testsuite")
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == ("sentry", "2", "1")
    assert "<a> & ]]>" in suite.find("testcase[@name='a <&>']/failure").text


def test_a_run_that_cannot_start_leaves_no_old_report(project):
    report = write(project.root / "hooks.xml", "old")
    ran = superagent(project, "ih", "test", "absent", "--json", "--junit", "hooks.xml")
    assert ran.returncode == 1 and json.loads(ran.stdout) == []
    assert ElementTree.parse(report).getroot().get("tests") == "0"


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (case("none", toolName="Bsah"), 'no tool "Bsah". Did you mean bash?'),
        (case("none", toolName="read_fiel"), "Did you mean read_file?"),
        (case("none", toolName="Bash"), 'Write "bash"'),
        (case("none", toolName="bash", args={"comand": "ls"}), 'no argument "comand". Did you mean command?'),
        (case("none", "pre_command", name="hlep"), 'no command "hlep". Did you mean help?'),
        (case("none", "pre_command", command="/nothing-like-it now"), 'no command "nothing-like-it"'),
        (case("none", "pre_command", command="/help me"), ""),
        (case("none", "pre_command"), ""),
        (case("none"), ""),
        (case("none", toolName="bash", args={"command": "ls", "description": "List."}), ""),
        (case("none", toolName="WebFetch"), ""),
        (case("none", toolName="read_many_files"), ""),
        (case("none", toolName="mcp__files__read_file"), ""),
        (case("none", toolName="create_pull_request"), ""),
        (case("deny", toolName="Bsah", args={"command": "forbidden"}), ""),
    ],
)
async def test_a_misspelt_name_does_not_pass_for_a_harmless_call(project, ih, given, complaint):
    handlers = [handler("pre_tool", "sh guard.sh"), handler("pre_command", "true")]
    active_hook(project, "sentry", *handlers, files={"guard.sh": GUARD, "tests/a.json": given})
    ran = await ih("test sentry")
    assert ran.code == bool(complaint) and (complaint or "1 case passed") in ran.text


async def test_another_agents_name_passes_where_ours_would_not_match_either(project, ih):
    guard(project, files={"tests/a.json": case("none", toolName="Read")})
    assert (await ih("test")).code == 0
