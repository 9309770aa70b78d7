import subprocess
import sys

import pytest

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.settings import Settings
from tests.support.files import write


@pytest.fixture
def settings(tmp_path):
    return Settings(tmp_path / "settings", Environment.of_process())


def test_a_new_file_is_private_and_a_change_is_seen_at_once(settings):
    assert settings.get("model", str) is None
    with settings.editing_section() as section:
        section["model"] = "small"
    assert settings.read() == {"superagent": {"version": 1, "model": "small"}}
    assert settings.path.stat().st_mode & 0o777 == 0o600


def test_a_file_with_comments_is_read_but_not_rewritten(settings):
    text = '{ // mine\n "superagent": {"model": "small"} }'
    write(settings.path, text)
    assert settings.get("model", str) == "small"
    with pytest.raises(ConfigError, match="comments"), settings.editing():
        pass
    assert settings.path.read_text() == text


@pytest.mark.parametrize("text", ['{"a": ', "[]", '{"superagent": 1}', '{"superagent": {"version": 2}}'])
def test_a_file_that_is_not_understood_is_named_and_untouched(settings, text):
    write(settings.path, text)
    with pytest.raises(ConfigError, match=r"model-config\.json"), settings.editing():
        pass
    assert settings.path.read_text() == text


def test_near_misses_are_understood_and_wrong_kinds_are_named(settings):
    write(settings.path, {"superagent": {"allow": "bash", "steps": "30", "model": 5, "yes": True}})
    assert (settings.get("allow", list), settings.get("steps", int)) == (["bash"], 30)
    with pytest.raises(ConfigError, match=r'"superagent\.model" must be a string'):
        settings.get("model", str)
    with pytest.raises(ConfigError, match="whole number"):
        settings.get("yes", int)


def test_twenty_processes_lose_none_of_each_others_changes(settings):
    write(settings.path, {"apiKey": "kept", "names": []})
    script = """
import pathlib, sys
from superagent.settings import Settings
sys.stdin.read()
with Settings(pathlib.Path(sys.argv[1]), {}).editing() as document:
    document["names"].append(int(sys.argv[2]))
"""
    command = [sys.executable, "-c", script, settings.path.parent]
    writers = [subprocess.Popen([*command, str(number)], stdin=subprocess.PIPE) for number in range(20)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 20
    assert (settings.read()["apiKey"], sorted(settings.read()["names"])) == ("kept", list(range(20)))


def test_a_project_key_counts_through_a_symlink_or_with_a_slash(project, home, monkeypatch):
    (home / "link").symlink_to(project.root)
    monkeypatch.chdir(project.root)
    same = [str(project.root), f"{project.root}/", "~/link"]
    assert (
        Settings.of(project).keys_for(dict.fromkeys([*same, ".", str(project.root.parent)]), project.root)
        == same
    )


@pytest.mark.parametrize("section", [{"denny": ["bash"]}, {"projects": {"/app": {"Deny": ["bash"]}}}])
def test_a_misspelt_deny_is_named(settings, section):
    write(settings.path, {"superagent": section})
    with pytest.raises(ConfigError, match=r"Did you mean deny\?"):
        settings.read()
