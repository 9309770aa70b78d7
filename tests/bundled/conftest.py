import pytest

from tests.support.files import git


@pytest.fixture
def root(tmp_path):
    """A git repository at an awkward path."""
    folder = tmp_path.resolve() / "my proj's $dir" / "é"
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    return folder
