"""From `ih init` to a guarded teammate: two homes, real git, and real npm and pip with local packages."""

import json
import os
import subprocess
import zipfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.files import git, write
from tests.support.packages import needs_npm
from tests.support.program import PROGRAM

NODE_GUARD = """const reason = require("reasons");
const { args } = JSON.parse(require("fs").readFileSync(0, "utf8"));
if (args.text === "WORD") console.log(JSON.stringify({ decision: "deny", reason }));
"""
PYTHON_GUARD = """import json, sys
from reasons import REASON
if json.load(sys.stdin)["args"]["text"] == "WORD":
    print(json.dumps({"decision": "deny", "reason": REASON}))
"""
OFFLINE = {"npm_config_offline": "true", "npm_config_update_notifier": "false", "PIP_NO_INDEX": "1"}


class Person(NamedTuple):
    home: Path

    @property
    def checkout(self):
        return self.home / "shop"

    def ih(self, *words):
        env = os.environ | OFFLINE | {"HOME": str(self.home), "SUPERAGENT_HOME": str(self.home / "state")}
        command = [PROGRAM, "ih", *words]
        done = subprocess.run(
            command, cwd=self.checkout, env=env, input="", capture_output=True, text=True, timeout=300
        )
        return done.returncode, done.stdout + done.stderr

    def succeeds(self, *words):
        code, text = self.ih(*words)
        assert code == 0, text
        return text

    def say(self, word):
        return self.ih("call", "echo", json.dumps({"text": word}))

    def assert_refused_until_sync(self):
        code, text = self.say("hello")
        assert code == 2 and "superagent ih sync" in text, text

    def assert_guarded(self, word):
        code, text = self.say(word)
        assert code != 0 and "Said by a package" in text, text
        assert self.say("hello")[0] == 0
        assert git(self.checkout, "status", "--porcelain") == ""


def write_node_guard(folder, word):
    write(folder / "index.js", NODE_GUARD.replace("WORD", word))
    write(folder / "package.json", {"dependencies": {"reasons": "file:vendor/reasons"}})
    write(folder / "vendor/reasons/package.json", {"name": "reasons", "version": "1.0.0"})
    write(folder / "vendor/reasons/index.js", 'module.exports = "Said by a package";')
    return "node index.js"


def write_python_guard(folder, word):
    write(folder / "main.py", PYTHON_GUARD.replace("WORD", word))
    write(folder / "requirements.txt", "--find-links vendor\nreasons==1\n")
    wheel = folder / "vendor/reasons-1-py3-none-any.whl"
    if not wheel.exists():
        with zipfile.ZipFile(write(wheel, ""), "w") as archive:
            archive.writestr("reasons.py", "REASON = 'Said by a package'")
            archive.writestr(
                "reasons-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: reasons\nVersion: 1\n"
            )
            archive.writestr("reasons-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            archive.writestr("reasons-1.dist-info/RECORD", "")
    return "python3 main.py"


WRITERS = {"node": write_node_guard, "python": write_python_guard}


@pytest.mark.parametrize("has_remote", [False, True], ids=["in the project", "from a remote"])
@pytest.mark.parametrize("language", [pytest.param("node", marks=needs_npm), "python"])
def test_a_hook_reaches_a_teammate_and_so_does_its_next_version(tmp_path, language, has_remote):
    author = Person(tmp_path / "author")
    teammate = Person(tmp_path / "teammate")
    folder = author.checkout / "internal-hooks/sentry"
    git(tmp_path, "init", "-q", "-b", "main", author.checkout)
    author.succeeds("init", "sentry", "--lang", language)
    if has_remote:
        git(tmp_path, "init", "-q", "--bare", "-b", "main", "sentry.git")
        git(folder, "remote", "add", "origin", f"file://{tmp_path}/sentry.git")

    def forbid_and_share(word):
        command = WRITERS[language](folder, word)
        handler = {"event": "pre_tool", "command": command, "matches": {"tool_name": "echo"}}
        write(folder / "hook.json", {"event_hooks": [handler]})
        if not (folder.parent / "hooks.lock").exists():
            author.succeeds("sync", "--yes")  # This installs the author's own packages.
        if has_remote:
            git(folder, "add", "-A")
            git(folder, "commit", "-q", "-m", f"Forbid {word}")
            git(folder, "push", "-q", "origin", "HEAD:main")
        author.succeeds("share", "sentry", "--required")
        git(author.checkout, "commit", "-q", "-m", f"Forbid {word}")
        assert "Up to date" in author.succeeds("sync")
        author.succeeds("check")
        author.assert_guarded(word)

    forbid_and_share("first")
    git(tmp_path, "clone", "-q", author.checkout, teammate.checkout)
    teammate.assert_refused_until_sync()
    teammate.succeeds("sync", "--yes")
    teammate.assert_guarded("first")

    forbid_and_share("second")
    git(teammate.checkout, "pull", "-q")
    if has_remote:
        teammate.assert_refused_until_sync()
        teammate.succeeds("sync", "--yes")
    teammate.assert_guarded("second")
    assert teammate.say("first")[0] == 0
