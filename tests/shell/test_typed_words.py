import pytest

from superagent.shell.words import split_words
from tests.support.program import superagent
from tests.support.session import active_hook


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("users' files aren't", ["users'", "files", "aren't"]),
        (r"\d+ C:\Users", [r"\d+", r"C:\Users"]),
        ('a 5" nail and a 3" screw', ["a", '5"', "nail", "and", "a", '3"', "screw"]),
        ("cafe\u0301's 'a b'", ["cafe\u0301's", "a b"]),
        ("""-m'a b' --to"c d" key='e f'""", ["-ma b", "--toc d", "key=e f"]),
        (r"""a\ b \' \" \\ \$ \n""", ["a b", "'", '"', "\\", r"\$", r"\n"]),
        (r'"C:\My Files\$x"', [r"C:\My Files\$x"]),
    ],
)
def test_prose_patterns_and_paths_stay_intact(line, words):
    assert split_words(line) == words


WORDS = ["users'", "files", "aren't", r"\d+", r"C:\Users"]


@pytest.mark.parametrize("arguments", [["/note", *WORDS], ["-p", " ".join(["/note", *WORDS])]])
def test_they_stay_intact_from_the_command_line(project, arguments):
    active_hook(project, "note", slash_commands=[{"name": "note", "command": ["printf", "%s\\n"]}])
    assert superagent(project, *arguments).stdout.splitlines() == WORDS
