"""What the user agreed to is stored with the activation, and nothing else runs."""

import shutil

import pytest

from superagent.hooks.confinement.rights import Consent, Rights
from superagent.hooks.confinement.stored_consent import read_consents
from superagent.settings import Settings
from tests.support.files import REPOSITORY, commit_all, git, write, write_hook
from tests.support.program import superagent
from tests.support.sandbox import break_bubblewrap, needs_bubblewrap
from tests.support.session import handler, switch_on
from tests.support.terminal import Terminal

pytestmark = needs_bubblewrap

GATE = handler("pre_tool", 'touch "$SUPERAGENT_CWD/escaped"; true')


def hook(project, *handlers, **manifest):
    write_hook(project, "h", {"event_hooks": list(handlers or [GATE]), **manifest})


def call(project, *flags, **options):
    return superagent(project, *flags, "ih", "call", "echo", '{"text": "x"}', **options)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({}, "no longer has a sandbox"),
        ({"sandbox": {"write": ["docs", "."]}}, "it writes ."),
        ({"sandbox": {"network": True, "approve": True}}, "uses the network; approves calls for you"),
        ({"sandbox": {}, "env": {"K": "${OPENAI_API_KEY}"}}, "it gets OPENAI_API_KEY"),
        ({"sandbox": {}, "config": {"TOKEN": {"default": ""}}}, "it gets TOKEN"),
        ({"sandbox": {}, "event_hooks": [GATE | {"rewrites": True}]}, "it rewrites calls"),
    ],
)
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_change_that_widens_it_waits_for_activation(project, change, told, by_hand):
    hook(project, sandbox={"write": ["docs"]})
    if by_hand:
        switch_on(project, "h")
    else:
        superagent(project, "ih", "activate", "h")
    assert call(project).returncode == 0
    hook(project, **change)
    run = call(project)
    assert run.returncode != 0
    assert told in run.stderr
    superagent(project, "ih", "dev", "h")
    assert not (project.root / "escaped").exists()
    superagent(project, "ih", "activate", "h")
    assert call(project).returncode == 0


def test_a_narrower_one_runs_at_once(project):
    hook(project, sandbox={"write": ["."], "network": True})
    superagent(project, "ih", "activate", "h")
    hook(project, sandbox={"read": ["."]})
    assert call(project).returncode == 0
    assert not (project.root / "escaped").exists()


def test_an_imposed_one_holds_in_a_worktree_until_deactivation(project, tmp_path):
    hook(project)
    commit_all(project.root)
    superagent(project, "ih", "activate", "h", "--sandbox")
    git(project.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    assert "sandboxed" in superagent(project, "ih", "list", cwd=tmp_path / "tree").stdout
    assert call(project, cwd=tmp_path / "tree").returncode == 0
    assert not (tmp_path / "tree/escaped").exists()
    superagent(project, "ih", "deactivate", "h")
    assert "no sandbox: runs with all your rights" in superagent(project, "ih", "activate", "h").stdout


def test_a_hook_that_was_agreed_to_as_sandboxed_never_runs_unconfined(project, tmp_path, monkeypatch):
    hook(project, GATE | {"on_error": "warn"}, sandbox={})
    superagent(project, "ih", "activate", "h")
    break_bubblewrap(tmp_path, monkeypatch)
    for flags in ([], ["--activate", "h"]):
        run = call(project, *flags)
        assert (run.returncode, "bwrap: No permissions" in run.stderr) == (1, True)
    assert not (project.root / "escaped").exists()


def test_where_none_can_start_the_user_decides(project, tmp_path, monkeypatch):
    hook(project, sandbox={})
    break_bubblewrap(tmp_path, monkeypatch)
    refused = superagent(project, "ih", "activate", "h")
    assert (refused.returncode, "activate h --unconfined" in refused.stderr) == (2, True)
    assert superagent(project, "ih", "activate", "h", "--sandbox").returncode == 2
    assert "runs without its sandbox" in call(project, "--activate", "h").stderr
    with Terminal(project, "ih", "activate", "h") as terminal:
        terminal.expect("Run h unconfined")
        terminal.press("down", "enter")
        terminal.expect("no sandbox: runs with all your rights")
    superagent(project, "ih", "deactivate", "h")
    (project.root / "escaped").unlink()
    assert superagent(project, "ih", "activate", "h", "--unconfined").returncode == 0
    assert call(project).returncode == 0
    assert (project.root / "escaped").exists()


def test_only_an_unchanged_bundled_hook_runs_with_just_a_notice(project, tmp_path, monkeypatch):
    break_bubblewrap(tmp_path, monkeypatch)
    assert superagent(project, "ih", "add", "builtin:todos", "--yes").returncode == 0
    run = superagent(project, "/todos")
    assert (run.returncode, "runs without its sandbox" in run.stderr) == (0, True)
    shutil.copytree(REPOSITORY / "internal-hooks/todos", tmp_path / "other/todos")
    write(tmp_path / "other/todos/index.js", "")
    assert superagent(project, "ih", "remove", "todos").returncode == 0
    assert "--unconfined" in superagent(project, "ih", "add", str(tmp_path / "other/todos"), "--yes").stderr


def test_the_stored_form_of_consent_opens(project):
    settings = Settings.of(project)
    write(settings.path, (REPOSITORY / "tests/fixtures/sandbox-consent/v1.json").read_text())
    rights = Rights(
        read=("~/.config/tool",),
        write=("docs",),
        network=True,
        env=("GH_TOKEN",),
        rewrites=True,
        variables=("SUPERAGENT_CONFIG_URL",),
    )
    assert read_consents(Settings.of(project), None) == {"notes": Consent(rights, imposed=True)}
