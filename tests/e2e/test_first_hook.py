"""A newcomer's path through the product, in a real pseudo-terminal."""

import json
import re
import subprocess

from tests.support.files import REPOSITORY, git, write
from tests.support.model_server import call
from tests.support.program import PROGRAM
from tests.support.session import active_hook, handler, recorded
from tests.support.terminal import Terminal

PERL = r"""use JSON::PP;
my $args = decode_json(do { local $/; <STDIN> });
print scalar reverse $args->{text};
"""


def journal(project):
    return recorded(project.state_folder / "journal.jsonl")


def test_init_dev_call_block_and_untick(project, model_server):
    folder = project.hooks_folder / "greet"
    with Terminal(project, *model_server.flags, "--permission-mode", "bypass") as terminal:
        terminal.enter("/ih init greet")
        terminal.expect("It is active")
        assert git(folder, "log", "--format=%s") == "Scaffold the hook\n"
        assert not git(folder, "status", "--porcelain")
        terminal.enter("/ih dev greet")
        terminal.expect("Hello, Ada!")
        terminal.expect("exit 0")

        terminal.wait_for_prompt()
        terminal.type("/gre")
        terminal.press("tab")
        terminal.expect("❯ /greet")
        terminal.type(" Lin")
        terminal.press("enter")
        terminal.expect("Hello, Lin!")

        model_server.script(call("greet", name="Sam"), "I greeted Sam.")
        terminal.enter("greet Sam")
        terminal.expect("I greeted Sam.")
        assert model_server.tool_results == ["Hello, Sam!"]
        assert "- greet:" in model_server.requests[-1]["messages"][0]["content"]
        seen = {entry["stdout"].strip() for entry in journal(project)}
        assert {"saw pre_tool greet", "saw post_tool greet", "saw pre_command greet"} <= seen

        terminal.wait_for_prompt()
        script = folder / "index.js"
        write(script, re.sub(r"^  // (if|  return|})", r"  \1", script.read_text(), flags=re.MULTILINE))
        model_server.script(call("bash", command="touch ran"), "It was refused.")
        terminal.enter("run something")
        terminal.expect("It was refused.")
        assert model_server.tool_results[-1] == 'Error: Hook "greet" denied this: No shell in this project.'
        assert not (project.root / "ran").exists()

        terminal.enter("/ih active")
        terminal.expect("runs node index.js")
        terminal.press("space", "enter")
        terminal.expect("Deactivated greet")
        runs = len(journal(project))
        terminal.enter("/greet")
        terminal.expect("Unknown command /greet")
        model_server.script(call("bash", command="touch ran"), "It ran.")
        terminal.enter("try again")
        terminal.expect("It ran.")
    assert (project.root / "ran").exists() and len(journal(project)) == runs
    assert "greet" not in model_server.tool_names
    assert "- greet:" not in model_server.requests[-1]["messages"][0]["content"]


def test_a_job_fires_a_hooks_command_with_its_handler(project):
    watch = handler("pre_command", "cat >> seen", matches={"command_name": "tick"})
    folder = active_hook(
        project, "clock", watch, slash_commands=[{"name": "tick", "command": "printf 'to%s' ck"}]
    )
    with Terminal(project) as terminal:
        terminal.enter("/loop add /tick now --every 1s --max-runs 1")
        terminal.expect("Cron job created")
        terminal.expect("cron: running scheduled job → /tick now")
        terminal.expect("tock")
    assert [payload["command"] for payload in recorded(folder / "seen")] == ["/tick now"]


def test_a_hook_in_a_fourth_language(project, model_server):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    tool = {
        "name": "reverse",
        "description": "Reverse text.",
        "parameters": schema,
        "command": "perl main.pl",
    }
    active_hook(project, "reverse", tools=[tool], files={"main.pl": PERL})
    model_server.script(
        call("reverse", text="stressed"), lambda body: f"It is {body['messages'][-1]['content']}."
    )
    with Terminal(project, *model_server.flags) as terminal:
        terminal.enter("reverse it")
        terminal.expect("It is desserts.")


def test_the_tutorial_does_what_it_says(project):
    """A block whose fence names a file is saved as that file; a console block is run and compared."""
    page = (REPOSITORY / "docs/first-hook.md").read_text()
    blocks = re.findall(r"^```(\w+)(?: title=\"(\S+)\")?\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    folder = project.root
    git(folder, "init", "-q")
    git(folder, "config", "user.name", "Author")
    git(folder, "config", "user.email", "author@example.com")
    commands = 0
    for language, name, body in blocks:
        if name:
            write(folder / name, body)
        if language != "console":
            continue
        for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
            commands += 1
            line, _, expected = step.partition("\n")
            if line.startswith("cd "):
                folder = folder / line.removeprefix("cd ")
                continue
            line = line.replace("superagent", json.dumps(PROGRAM), 1)
            printed = subprocess.run(f"{line} 2>&1", shell=True, cwd=folder, capture_output=True, text=True)
            pattern = ".*".join(map(re.escape, expected.strip().split("…")))
            assert re.fullmatch(pattern, printed.stdout.strip(), re.DOTALL), f"{line}\n{printed.stdout}"
    assert commands == page.count("\n$ ") > 5
    assert folder.name == "teammate"
