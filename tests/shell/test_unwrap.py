import pytest

from superagent.shell.unwrap import command_words


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "A=1 'git' pu\"sh\" >log 2>&1",
        "env -i -u B A=1 git push",
        "env -S 'git push'",
        "sudo -Eu root -- git push",
        "sudo --user root git push",
        "sudo --user=root git push",
        "/usr/bin/timeout -k 1 -sKILL 5 git push",
        "nice -n 5 nohup stdbuf -oL git push",
        "nice -5 git push",
        "xargs -0 -n 1 -I {} git push",
        "flock -w 5 lock git push",
        "flock lock -c 'git push'",
        "watch -n 1 'git push'",
        "time -p command git push",
        "exec -a name git push",
        "eval git push",
        "trap 'git push' EXIT",
        "bash -euo pipefail -c 'git push' name",
        "su someone -c 'git push'",
        "sh -c 'timeout 5 bash -lc \"git push\"'",
        "sh <<'END'\ngit push\nEND",
        "bash <<< 'git push'",
        "{ ! git push; }",
        "for a in b c; do git push; done",
    ],
)
def test_wrappers_are_looked_through(line):
    assert command_words(line) == [["git", "push"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", []),
        ("a 'b c' | sudo d; a 'b c'", [["a", "b c"], ["d"], ["a", "b c"]]),
        ('a "$(b $C)"', [["a", "$(b $C)"], ["b", "$C"]]),
        ("sh -c a; sh -c a", [["a"], ["a"]]),
        ("if a; then b; fi", [["a"], ["b"]]),
        ("echo sudo a", [["echo", "sudo", "a"]]),
        ("env", [["env"]]),
        ("command -v a", [["command", "-v", "a"]]),
        ("bash a.sh -c b <<< c", [["bash", "a.sh", "-c", "b"]]),
        ("find -exec a {} +", [["find", "-exec", "a", "{}", "+"], ["a", "{}"]]),
    ],
)
def test_each_command_is_listed_in_order(line, expected):
    assert command_words(line) == expected


@pytest.mark.parametrize(
    "line",
    ["a 'b", 'a "b', "a `b", "a $(b", "(a", "sh -c 'a \"b'", "case a in b) c;; esac", "$(" * 50, "env " * 50],
    ids=lambda line: line[:20],
)
def test_a_line_that_cannot_be_parsed_gives_none(line):
    assert command_words(line) is None
