"""The wheel carries all that the program needs once it has left the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.support.files import REPOSITORY


def test_a_built_wheel_scaffolds_and_runs_a_hook(project, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(tmp_path)]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def run(*words):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *words], cwd=project.root, env=env, text=True)

    where = run("-c", "from superagent.authoring.shipped import shipped; print(shipped('internal-hooks'))")
    assert where.strip() == str(tmp_path / "site/superagent/shipped/internal-hooks")
    run("-m", "superagent", "ih", "init", "x")
    assert "Hello, Ada!" in run("-m", "superagent", "ih", "dev", "x")
    assert (project.hooks_folder / "x/.gitignore").exists()
