import shlex

from tests.support.files import write
from tests.support.session import active_hook, handler, says


async def test_a_deny_rule_that_is_added_while_a_gate_asks_is_not_put_to_the_user(project, start, console):
    settings = project.settings_folder / "model-config.json"
    addition = write(project.root / "new-settings.json", "")
    command = f"cp {shlex.quote(str(addition))} {shlex.quote(str(settings))}; {says({'decision': 'ask'})}"
    active_hook(project, "gate", handler("pre_tool", command))
    addition.write_text(settings.read_text().replace("{", '{"superagent": {"deny": ["echo"]},', 1))
    app = await start()
    result = await app.agent.pipeline.call("echo", {"text": "hello"})
    assert result.is_error and result.text == "The deny rule echo forbids this call."
