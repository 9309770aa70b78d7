import subprocess

import pytest

from superagent.hooks.runners import Runners
from tests.hooks.runners.rig import PYTHON, Rig


@pytest.fixture
async def rig(project):
    folder = project.root / "a hook's $folder"
    folder.mkdir()
    runners = Runners(project)
    yield Rig(project, folder, runners)
    await runners.close()


@pytest.fixture
def venv(tmp_path):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    return tmp_path / "venv"
