import itertools
from types import SimpleNamespace

import pytest

from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from superagent.hooks.event_table import Event
from tests.support.files import commit_all, write
from tests.support.session import active_hook, enter, handler


@pytest.mark.parametrize(
    ("matches", "runs"),
    [
        ({"tool_name": "bash"}, True),
        ({"tool_name": ["grep", "bash"]}, True),
        ({"tool_name": "bas"}, False),
        ({"tool_args_match": '^echo "é"$'}, True),
        ({"tool_args_match": '"command":"echo'}, True),
        ({"tool_args_match": "rm"}, False),
        ({"tool_name": "bash", "tool_args_match": "rm"}, False),
        ({"cwd_includes": ["nowhere", "project"]}, True),
        ({"cwd_includes": "nowhere"}, False),
        ({"project_has": "internal-hooks"}, True),
        ({"project_has": "Cargo.toml"}, False),
        ({"git_dirty": False}, True),
        ({"git_dirty": True}, False),
        ({"prompt_contains": "cannot be decided"}, True),
    ],
)
async def test_a_gate_runs_when_all_its_predicates_hold(project, start, matches, runs):
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches=matches))
    commit_all(project.root)
    app = await start(permission_mode="bypass")
    assert (await app.agent.pipeline.call("bash", {"command": 'echo "é"'})).is_error == runs
    (entry,) = app.hooks.journal.entries()
    assert entry["kind"] == ("event" if runs else "skipped")
    assert runs or list(matches)[-1] in entry["reason"]


@pytest.mark.parametrize(
    ("matches", "runs"),
    [
        ({"prompt_contains": "deploy"}, True),
        ({"prompt_matches": "^pl.*y$"}, True),
        ({"prompt_matches": "^d"}, False),
    ],
)
async def test_prompt_predicates(project, start, matches, runs):
    active_hook(project, "sentry", handler("user_prompt", "exit 2", matches=matches))
    verdict = await (await start()).agent.fire(Event.USER_PROMPT, {"prompt": "please deploy"})
    assert (verdict.decision == "deny") == runs


async def test_a_pattern_that_runs_out_of_time_matches_on_a_gate_only(project, start):
    matches = {"tool_args_match": "(a|aa)+$"}
    folder = active_hook(
        project,
        "slow",
        *(handler(each, f"touch {each}", matches=matches) for each in ("pre_tool", "post_tool")),
    )
    await (await start(permission_mode="bypass")).agent.pipeline.call("bash", {"command": f": {'a' * 80}!"})
    assert [path.name for path in folder.glob("p*_tool")] == ["pre_tool"]


async def test_git_dirty_outside_a_repository_counts_as_a_match_on_a_gate(tmp_path, start):
    project = find_project(write(tmp_path / "plain/file", "").parent)
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches={"git_dirty": True}))
    assert (await (await start(project=project)).agent.pipeline.call("system_date", {})).is_error


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("x" * 201, "200 characters"),
        ("((((a))))", "3 levels"),
        ("(", "not a regular"),
        ("((a{999}){999}){999}", "100,000"),
    ],
)
async def test_a_pattern_past_a_limit_is_refused(project, start, pattern, cause):
    active_hook(project, "sentry", handler("user_prompt", "true", matches={"prompt_matches": pattern}))
    with pytest.raises(ConfigError, match=cause):
        await start()


@pytest.mark.parametrize(("names", "warns"), [("Bash", True), (["Bash", "bash"], False), ("my_tool", False)])
async def test_another_agents_name_for_a_tool_warns_at_load(project, start, console, names, warns):
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches={"tool_name": names}))
    await start()
    assert ('Write "bash"' in console.text) == warns


async def test_a_patterns_time_limit_covers_all_of_a_calls_strings(project, start, monkeypatch):
    ticks = itertools.count(step=0.1)
    monkeypatch.setattr("superagent.hooks.matching.time", SimpleNamespace(monotonic=lambda: next(ticks)))
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches={"tool_args_match": "absent"}))
    result = await (await start()).agent.pipeline.call("system_date", {"texts": ["a"] * 10})
    assert "denied" in result.text


@pytest.mark.parametrize("names", ["bash|grep", []])
async def test_a_tool_name_that_can_never_match_warns_at_load(project, start, console, names):
    active_hook(project, "sentry", handler("pre_tool", "exit 2", matches={"tool_name": names}))
    await start()
    assert "matches.tool_name" in console.text


async def test_both_ways_to_run_a_skill_meet_its_gate(project, start):
    gate = handler("pre_command", "exit 2", matches={"command_name": "skill-deploy"})
    active_hook(project, "sentry", gate, files={"skills/deploy/SKILL.md": "Deploy."})
    app = await start()
    assert [(await enter(app, line)).status for line in ("/skill-deploy", "/skill deploy now")] == [
        "blocked"
    ] * 2
