import shutil
import subprocess
import sys

import pytest

from superagent.core.environment import Environment
from superagent.sandbox.probe import probe_sandbox
from tests.support.files import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")

APPARMOR = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"


def test_a_missing_program_is_named(tmp_path):
    assert "apt install bubblewrap" in probe_sandbox(Environment({"PATH": str(tmp_path)})).fix


def test_a_real_sandbox_starts_where_bubblewrap_works():
    program = shutil.which("bwrap")
    trial = [program, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if program is None or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("bubblewrap does not work here")

    assert probe_sandbox(Environment.of_process()) is None


@pytest.mark.parametrize(
    ("files", "cause", "fix"),
    [
        ({APPARMOR: "1\n"}, "AppArmor", "apparmor_parser"),
        ({APPARMOR: "1\n", ".dockerenv": ""}, "container", "--security-opt seccomp=unconfined"),
        ({"proc/sys/user/max_user_namespaces": "0\n"}, "switched off", "sysctl user.max_user_namespaces"),
        ({APPARMOR: "0\n"}, "cannot start", "user namespaces"),
    ],
)
def test_a_refused_start_is_told_apart_by_the_system(tmp_path, files, cause, fix):
    write(tmp_path / "bin/bwrap", "#!/bin/sh\necho 'bwrap: Permission denied' >&2\nexit 1\n").chmod(0o755)
    for name, text in files.items():
        write(tmp_path / "system" / name, text)

    problem = probe_sandbox(Environment({"PATH": str(tmp_path / "bin")}), tmp_path / "system")

    assert cause in problem.cause
    assert "Permission denied" in problem.cause
    assert fix in problem.fix
