import pytest

from superagent.core.mentions import find_mentioned, mentions
from tests.support.files import write


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@a and (@b) and @a", ["a", "b)"]),
        (r'@"a b" @c\ d', ["a b", "c d"]),
        ("me@example.com, npm i left@1, a @ b", []),
        ("`use @a` then @b", ["b"]),
        ("````py\n```\n@a\n````\n@b", ["b"]),
        ("```@a``` and\n@b", ["b"]),
    ],
)
def test_what_counts_as_a_mention(text, names):
    assert mentions(text) == names


@pytest.mark.parametrize("name", ["a.py", "a.py.", "a.py),", "a.py's", "a.py。"])
def test_punctuation_may_follow_a_name(project, name):
    path = write(project.root / "a.py", "")
    assert find_mentioned(name, [project.root], project.env) == path


@pytest.mark.parametrize("name", ["...", "b.py", "\0", "x" * 4000])
def test_other_names_lead_nowhere(project, name):
    assert find_mentioned(name, [project.root], project.env) is None
