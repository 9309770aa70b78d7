import os
import shutil
import sys

import pytest

from tests.support.files import commit_all, git, write
from tests.support.packages import (
    PYTHON_GATE,
    gate_hook,
    header,
    needs_npm,
    needs_uv,
    no_registry,
    node_hook,
    use_node_package,
    wheel,
)
from tests.support.session import switch_on
from tests.support.workbench import GUARD, is_guarded

__all__ = ["no_registry"]


def lock_in_project(project, name="sentry"):
    write(project.hooks_folder / "hooks.lock", {"version": 2, "hooks": {name: {"required": True}}})


def old_venv(folder, *distributions):
    """A .venv as an earlier release or the user made it, with no record."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    write(folder / ".venv/pyvenv.cfg", f"version = {version}.0\n")
    (folder / ".venv/bin").mkdir()
    (folder / ".venv/bin/python").symlink_to(os.path.realpath(sys.executable))
    for name in distributions:
        write(folder / f".venv/lib/python{version}/site-packages/{name}.dist-info/METADATA", "")


async def needs_install(ih):
    return "needs install" in (await ih("list")).text


@needs_npm
async def test_a_hook_in_the_project_is_shown_asked_for_installed_and_activated(project, ih, console):
    folder = node_hook(project)
    use_node_package(
        folder,
        "one",
        "That word is forbidden.",
        scripts={"postinstall": "touch built.txt; mkdir out; touch out/a"},
    )
    lock_in_project(project)
    commit_all(project.root)
    console.answers = ["no"]
    assert (await ih("sync")).code == 1
    assert not (folder / "node_modules").exists()
    for part in ("sentry, in this project (required)", "runs: node gate.js", "touch built.txt"):
        assert part in console.questions[0]

    assert (await ih("sync --yes")).code == 0
    assert await is_guarded(ih) and (folder / "built.txt").exists()
    assert git(project.root, "status", "--porcelain") == ""
    assert await ih("sync") == (0, "Up to date: 1 hook.")


async def test_a_locked_hook_whose_files_never_arrived_is_named(project, ih):
    lock_in_project(project)
    ran = await ih("sync --yes")
    assert ran.code == 1 and "internal-hooks/sentry has no files" in ran.text


async def test_a_broken_active_hook_fails_the_sync_but_does_not_hold_up_the_others(project, ih):
    gate_hook(project, "sh guard.sh", {"guard.sh": GUARD})
    lock_in_project(project)
    gate_hook(project, "true", {"package.json": "{"}, name="broken")
    switch_on(project, "broken")
    ran = await ih("sync --yes")
    assert ran.code == 1 and "broken/package.json" in ran.text and await is_guarded(ih)


async def test_with_nothing_locked_or_active_it_names_what_could_be_switched_on(project, ih):
    gate_hook(project, "sh guard.sh", {"guard.sh": GUARD})
    ran = await ih("sync --yes")
    assert ran.code == 0 and "superagent ih activate sentry" in ran.text
    assert not await is_guarded(ih)


@needs_npm
async def test_packages_go_stale_by_content_and_a_failed_rebuild_keeps_the_old_ones(project, ih):
    folder = node_hook(project)
    switch_on(project, "sentry")
    assert await needs_install(ih)
    assert "Pass --yes" in (await ih("sync")).text and not (folder / "node_modules").exists()
    assert (await ih("sync --yes")).code == 0
    os.utime(folder / "package.json", (2**32, 2**32))
    assert not await needs_install(ih)

    use_node_package(folder, "two", "A newer reason.", scripts={"postinstall": "exit 7"})
    assert "older than its dependency files" in (await ih("check sentry")).text
    assert (await ih("sync --yes")).code == 1
    assert await is_guarded(ih) and await needs_install(ih)

    use_node_package(folder, "two", "A newer reason.")
    assert (await ih("sync --yes")).code == 0
    assert "A newer reason." in (await ih('call echo {"text": "forbidden"}')).text


@needs_npm
async def test_a_rebuild_that_was_killed_is_finished(project, ih):
    folder = node_hook(project)
    await ih("activate sentry --yes")
    holder = folder / ".superagent-install/rebuilding-node_modules"
    holder.mkdir()
    (folder / "node_modules").rename(holder / "node_modules")
    write(folder / "node_modules/words/half.js", "")
    assert "was interrupted" in (await ih("check sentry")).text
    assert (await ih("sync --yes")).code == 0
    assert await is_guarded(ih) and not holder.exists()


@needs_npm
async def test_an_install_is_no_change_to_a_pinned_hook_that_runs_an_installed_script(project, ih):
    folder = node_hook(project, "sh node_modules/words/guard.sh")
    write(folder / "one/guard.sh", GUARD)
    await ih("activate sentry --pin")
    assert (await ih("sync --yes")).code == 0
    assert "sentry  active, pinned  " in (await ih("list")).text and await is_guarded(ih)


@needs_npm
async def test_sync_does_not_accept_a_change_to_a_pinned_hook_that_is_not_locked(project, ih):
    folder = node_hook(project)
    await ih("activate sentry --pin")
    write(folder / "gate.js", "")
    assert (await ih("sync --yes")).code == 0
    assert "active, pinned, changed" in (await ih("list")).text


@pytest.mark.parametrize(("installed", "stale"), [("1.2.0", False), ("1.0.0", True), ("2.0.0", True)])
async def test_node_packages_with_no_record_are_judged_by_version(project, ih, installed, stale):
    files = {
        "node_modules/words/package.json": {"version": installed},
        "package.json": {"dependencies": {"words": "^1.1.0"}},
    }
    os.utime(gate_hook(project, "true", files) / "node_modules", (0, 0))
    assert await needs_install(ih) == stale


@pytest.mark.parametrize(
    ("installed", "stale"), [("my_words-1.2", False), ("my_words-0.9", True), ("b-1", True)]
)
async def test_python_packages_with_no_record_are_judged_by_version(project, ih, installed, stale):
    folder = gate_hook(
        project, "true", {"requirements.txt": "My.Words>=1\nother; os_name == 'nt'\n./local\n"}
    )
    old_venv(folder, installed)
    assert await needs_install(ih) == stale


async def test_a_venv_for_another_python_is_a_problem(project, ih):
    folder = gate_hook(project, "true", {"requirements.txt": "words"})
    old_venv(folder, "words-1.0")
    write(folder / ".venv/pyvenv.cfg", "version = 3.4.0\n")
    ran = await ih("check sentry")
    assert ran.code == 1 and "has changed from 3.4" in ran.text


async def test_a_header_is_installed_for_python3_and_a_venv_whose_python_is_gone_is_rebuilt(project, ih):
    folder = gate_hook(project, "python3 gate.py", {})
    write(folder / "gate.py", header(f"./{wheel(folder)}") + PYTHON_GATE)
    commit_all(project.root)
    await ih("activate sentry --yes")
    assert await is_guarded(ih) and (await ih("check")).code == 0
    assert git(project.root, "status", "--porcelain") == ""

    for link in (folder / ".venv/bin").glob("python*"):
        link.unlink()
        link.symlink_to(folder / "uninstalled")
    assert "The Python of its .venv is gone" in (await ih("check")).text
    assert (await ih("sync --yes")).code == 0 and await is_guarded(ih)


@needs_uv
async def test_a_header_is_left_to_uv_when_uv_runs_the_script(project, ih):
    folder = gate_hook(project, "uv run --quiet --script gate.py", {})
    write(folder / "gate.py", header(f"words @ file://{folder}/{wheel(folder)}") + PYTHON_GATE)
    switch_on(project, "sentry")
    assert (await ih("check")).code == 0
    assert "uv sync --script gate.py" in (await ih("sync --yes")).text
    assert await is_guarded(ih) and not (folder / ".venv").exists()
    assert await ih("sync") == (0, "Up to date: 1 hook.")


async def test_add_shows_the_packages_of_a_header(project, ih, tmp_path):
    folder = gate_hook(
        project, 'python3 "$SUPERAGENT_HOOK_DIR/my gate.py"', {"my gate.py": header("words>=1")}
    )
    shutil.move(folder, tmp_path / "theirs")
    assert "with the packages words>=1" in (await ih("add ../theirs")).text


@needs_npm
@pytest.mark.parametrize("answer", ["yes", "no"])
async def test_activation_offers_the_install_and_warns_without_it(project, ih, console, answer):
    node_hook(project)
    console.answers = [answer]
    ran = await ih("activate sentry")
    assert "npm install" in console.questions[0]
    assert ("blocks everything that it guards" in ran.text) == (answer == "no")
    assert await is_guarded(ih) == (answer == "yes")


@needs_npm
async def test_a_failed_install_activates_nothing(project, ih):
    use_node_package(node_hook(project), "one", "No.", scripts={"postinstall": "exit 7"})
    assert "Nothing was activated" in (await ih("activate sentry --yes")).text
    assert "inactive, needs install" in (await ih("list")).text


async def test_activation_warns_before_it_switches_on_a_gate_that_cannot_start(project, ih):
    gate_hook(project, "no-such-program", {})
    text = (await ih("activate sentry")).text
    assert text.index("cannot start") < text.index("Activated sentry")
