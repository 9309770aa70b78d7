import math
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superagent.core.tool import ToolError
from superagent.tools import search
from superagent.tools.walk import Deadline, walk
from tests.support.files import git, write


@pytest.fixture
def files(project):
    def create(*names):
        for name in names:
            write(project.root / name, "needle\n")

    return create


@pytest.mark.parametrize("in_repository", [True, False])
async def test_search_sees_the_files_that_git_sees(project, call, files, in_repository):
    files("a.py", "a.log", "keep.log", "build/x", "src/build", "src/b.log", "src/gen/c.py", "src/d.py", "top")
    files("src/top", "only/a/x.py", "only/a/x.txt")
    write(project.root / ".gitignore", "\ufeff*.log\r\n!keep.log\nbuild/\n/top\n[z-a]\n!\n")
    write(project.root / "src/.gitignore", "gen\n!b.log\n")
    write(project.root / "only/.gitignore", "*\n!*/\n!*.py\n")
    expected = set(git(project.root, "ls-files", "-co", "--exclude-standard").split())
    if not in_repository:
        shutil.rmtree(project.root / ".git")
    assert set((await call("glob", pattern="*")).text.split()) == expected
    found = (await call("grep", pattern="needle", path="src")).text.split()
    assert found == [f"src/{name}:1:needle" for name in ("b.log", "build", "d.py", "top")]


IGNORE_LINES = [
    "*",
    "*/",
    "a",
    "a/",
    "/a",
    "a/*",
    "a/**",
    "a/b",
    "b/",
    "*.x",
    "**/b",
    "a/**/c.x",
    "/*",
    "a/*/",
    "c.?",
]


@settings(max_examples=300)
@given(lines=st.lists(st.tuples(st.sampled_from(["", "!"]), st.sampled_from(IGNORE_LINES)), max_size=4))
def test_any_mix_of_ignore_lines_means_what_it_means_to_git(project, files, lines):
    files("c.x", "a/c.x", "a/d", "a/b/c.x", "a/b/d", "b/a", "b/c.x")
    write(project.root / ".gitignore", "\n".join(map("".join, lines)))
    walked = {
        entry.relative for entry in walk(project.root, project, Deadline(math.inf)) if not entry.is_folder
    }
    assert walked == set(git(project.root, "ls-files", "-o", "--exclude-standard").split())


async def test_the_repositorys_private_excludes_count(project, call, files):
    files("mine", "ours")
    write(project.root / ".git/info/exclude", "mine\n")
    assert (await call("list_files")).text == "ours"


async def test_an_ignored_folder_is_searched_when_named(project, call, files):
    files("node_modules/a/index.js")
    write(project.root / ".gitignore", "node_modules\n")
    assert (await call("glob", pattern="*.js", path="node_modules")).text == "node_modules/a/index.js"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.js", "a.js src/b.js"),
        ("./*.js", "a.js"),
        ("src/*", "src/b.js"),
        ("src/**/*.{js,ts}", "src/[id]/c.ts src/b.js"),
        ("src/[id]/*", "src/[id]/c.ts"),
        ("[!a].?s", "src/[id]/c.ts src/b.js"),
        ("{root}/*.js", "a.js"),
        ("*.go", "No file matches."),
    ],
)
async def test_globs_read_as_people_write_them(project, call, files, pattern, found):
    files("a.js", "src/b.js", "src/[id]/c.ts")
    result = await call("glob", pattern=pattern.replace("{root}", str(project.root)))
    assert result.text.split() == found.split()


async def test_search_never_leaves_the_project(project, call, tmp_path):
    outside = write(tmp_path / "outside/a.txt", "needle")
    (project.root / "file.txt").symlink_to(outside)
    (project.root / "folder").symlink_to(outside.parent)
    assert (await call("grep", pattern="needle")).text == "No line matches."
    assert (await call("glob", pattern="folder/*")).text == "No file matches."
    for pattern in ("../outside/*", f"{outside.parent}/*"):
        with pytest.raises(ToolError, match="cannot leave"):
            await call("glob", pattern=pattern)


async def test_grep_passes_over_pipes_binaries_and_hidden_files(project, call, files):
    files("a.secret")
    os.mkfifo(project.root / "pipe")
    os.mkfifo(project.root / ".gitignore")
    write(project.root / "binary", b"needle\0")
    write(project.root / "wide.txt", "one\r\nNeedle\r\n".encode("utf-16"))
    assert (await call("grep", pattern="needle$", ignore_case=True)).text == "wide.txt:2:Needle"
    with pytest.raises(ToolError, match="permission rules"):
        await call("grep", pattern="needle", path="a.secret")


async def test_a_runaway_pattern_is_stopped(project, call, monkeypatch):
    monkeypatch.setattr(search, "MATCH_SECONDS", 0.02)
    write(project.root / "a", "a" * 80 + "!\naa")  # The second line keeps ripgrep from ruling it out.
    with pytest.raises(ToolError, match="too long"):
        await call("grep", pattern="^(a|aa)+$")


@pytest.mark.parametrize(
    ("name", "args", "problem"),
    [
        ("grep", {"pattern": "f("}, "not valid"),
        ("grep", {"pattern": "((a{1000}){1000}){1000}"}, "repeats"),
        ("grep", {"pattern": "(" * 5000}, "not valid"),
        ("glob", {"pattern": "*.{js"}, "not a valid glob"),
        ("list_files", {"path": "absent"}, "does not exist"),
        ("list_files", {"path": ".git/HEAD"}, "not a folder"),
    ],
)
async def test_a_bad_search_says_what_is_wrong(call, name, args, problem):
    with pytest.raises(ToolError, match=problem):
        await call(name, **args)


async def test_grep_bounds_its_output_and_keeps_the_match_in_view(project, call):
    write(project.root / "a", f"{'x' * 1000}needle{'y' * 1000}\n" * 600)
    *lines, note = (await call("grep", pattern="needle")).text.splitlines()
    assert len(lines) == search.MAX_LINES
    assert all("needle" in line and len(line) < 320 for line in lines)
    assert "Narrow" in note


async def test_the_tree_is_indented_and_stops_at_its_depth(call, files):
    files("src/deep/a", "src/b", "z")
    assert (await call("project_tree", depth=2)).text == "src/\n  b\n  deep/\nz"
    assert (await call("list_files", path="src")).text == "b\ndeep/"
