import os
from pathlib import Path

import pexpect
import pytest

from tests.support.files import write, write_hook
from tests.support.program import PROGRAM, superagent
from tests.support.toolchains import require_program

SHELLS = {
    "bash": (["--norc"], 'eval "$(superagent completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(superagent completion zsh)"'),
    "fish": (["--no-config"], "superagent completion fish | source"),
}
SAVED = Path(__file__).with_name("saved_completions")  # As the first release printed them.


@pytest.fixture(autouse=True)
def hooks(project):
    for name in ("sentry", "s$(touch x)", "todos"):
        write_hook(project, name, {})


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ih", "re"], ["replay", "remove"]),
        (["ih", "check", ""], ["sentry", "todos"]),
        (["--activate", "t"], ["todos"]),
        (["--cwd", "..", "ih", "log", ""], []),
        (["ih", "init", "a", "--lang", "r"], ["rust"]),
        (["ih", "log", "--st"], ["--stats"]),
        (["ih", "dev", "todos", "--payload", ""], [":files"]),
        (["--cwd", "absent", "ih", "log", ""], []),
    ],
)
def test_commands_flags_and_hook_names_are_offered(project, words, offered):
    result = superagent(project, "completion", "bash", "--words", "--", *words)
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == offered

    question = {
        "_SUPERAGENT_COMPLETE": "bash_complete",
        "COMP_WORDS": "\n".join(["superagent", *words]),
        "COMP_CWORD": str(len(words)),
    }
    result = superagent(project, env=os.environ | question)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.split() == ["file," if word == ":files" else f"plain,{word}" for word in offered]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_hook_name_and_a_file_in_the_real_shell(project, shell, saved):
    require_program(shell)
    write(project.hooks_folder / "todos/hook.json", {"dev": "cat"})
    write(project.root / "unusual.json", {"seen": 1})
    flags, set_up = SHELLS[shell]
    if saved:
        set_up = set_up.replace(f"superagent completion {shell}", f"cat '{SAVED}/superagent.{shell}'")
    env = os.environ | {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}", "TERM": "dumb"}
    with pexpect.spawn(shell, flags, cwd=project.root, env=env, encoding="utf-8", timeout=60) as terminal:
        terminal.sendline(f"{set_up}; printf 're%s\\n' ady")
        terminal.expect_exact("ready")
        terminal.sendline("superagent ih dev to\t--payload unus\t")
        terminal.expect_exact('{"seen":1}')
