import pytest

from tests.support.files import write

SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


@pytest.mark.parametrize("agent", SHELLS)
async def test_it_observes_until_it_is_enforced_with_no_new_export(fire, ih, project, agent):
    npm = {"tool_name": SHELLS[agent], "tool_input": {"command": "npm i"}}
    await ih("rule deny 'bash(npm *)' --reason 'Use pnpm.'")
    await ih("activate rules --observe")
    assert (await ih(f"export --agents {agent}")).code == 0
    assert await fire(agent, "pre_tool", **npm) == {}
    assert "observed: would deny" in (await ih("log rules")).text
    await ih("activate rules")
    assert "Use pnpm." in str(await fire(agent, "pre_tool", **npm))


async def test_a_broken_observer_blocks_nothing(fire, ih, project):
    await ih("rule deny bash")
    await ih("activate rules --observe")
    await ih("export --agents claude")
    write(project.hooks_folder / "rules/hook.json", "{")
    reply = await fire("claude", "pre_tool", tool_name="Bash", tool_input={"command": "ls"})
    assert list(reply) == ["systemMessage"]


async def test_the_other_agents_model_cannot_make_it_observe(ih, monkeypatch):
    await ih("rule deny bash")
    await ih("export --agents claude")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only the user" in (await ih("activate rules --observe")).text
