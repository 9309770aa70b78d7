"""Which instruction files the model gets, and that getting them never disturbs the cached prefix."""

import re
from dataclasses import replace
from datetime import datetime

import pytest

from tests.support.files import REPOSITORY, commit_all, git, write
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, says


def marks(text):
    return re.findall(r"MARK-\w+", text)


def system(server):
    return server.requests[-1]["messages"][0]["content"]


def assert_each_request_extends_the_last(server):
    assert len(server.requests) > 1
    for before, after in zip(server.requests, server.requests[1:], strict=False):
        assert after["messages"][: len(before["messages"])] == before["messages"]


def write_all(folder, files):
    for name, text in files.items():
        write(folder / name, text)


async def test_the_users_file_comes_first_and_then_each_folder_down_to_the_start(
    project, start, model_server
):
    write(project.settings_folder / "AGENTS.md", "MARK-user")
    files = {"AGENTS.md": "MARK-root", "a/CLAUDE.md": "MARK-a", "a/b/AGENT.md": "MARK-b"}
    write_all(project.root, files | {"a/b/c/AGENTS.md": "MARK-deeper", "other/AGENTS.md": "MARK-other"})
    app = await start(model_server, project=replace(project, start=project.root / "a/b"))
    listed = await enter(app, "/context")
    assert listed.text.endswith("AGENTS.md, AGENTS.md, a/CLAUDE.md, a/b/AGENT.md")
    await enter(app, "go")
    assert marks(system(model_server)) == ["MARK-user", "MARK-root", "MARK-a", "MARK-b"]
    assert f"Start folder: {project.root}/a/b" in system(model_server)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": "See @CLAUDE.md.", "CLAUDE.md": "MARK-1"}, ["MARK-1"]),
        ({"AGENT.md": "\ufeff \r\n", "AGENTS.md": "", "CLAUDE.md": "MARK-1"}, ["MARK-1"]),
        (
            {"AGENTS.md": "MARK-1", ".claude/CLAUDE.md": "MARK-2 @../AGENTS.md", "CLAUDE.local.md": "MARK-3"},
            ["MARK-1", "MARK-2", "MARK-3"],
        ),
        (
            {"AGENTS.md": "@d/a.md", "d/a.md": "MARK-1 (@b.md)", "d/b.md": "MARK-2 @a.md"},
            ["MARK-1", "MARK-2"],
        ),
        ({"AGENTS.md": '@"my notes.md"', "my notes.md": "MARK-1".encode("utf-16")}, ["MARK-1"]),
        ({"AGENTS.md": "`see @a.md`\n```\n@a.md\n```\nme@a.md, @alice, @~nobody", "a.md": "MARK-1"}, []),
    ],
)
async def test_files_and_imports_are_each_loaded_once(project, start, model_server, console, files, expected):
    write_all(project.root, files)
    await enter(await start(model_server), "go")
    assert marks(system(model_server)) == expected
    assert "Left out" not in console.text


async def test_an_import_gets_past_no_rule_gate_or_redactor(project, start, model_server, console, tmp_path):
    outside = write(tmp_path / "outside.md", "MARK-outside")
    (project.root / "link.md").symlink_to(outside)
    files = {"denied.md": "MARK-denied", "gated.md": "MARK-gated", "secret.md": "MARK-secret"}
    write_all(project.root, files | {"AGENTS.md": f"@{outside} @link.md @denied.md @gated.md @secret.md"})
    gate = handler("pre_tool", "if grep -q gated.md; then echo Not that. >&2; exit 2; fi")
    redactor = handler("post_tool", says({"result": "MARK-masked"}), rewrites=True)
    active_hook(project, "guard", gate, redactor)
    app = await start(model_server, deny=["read_file(denied.md)"])
    await enter(app, "one")
    await enter(app, "two")
    assert marks(system(model_server)) == ["MARK-masked"]
    for cause in ("outside the project", "forbid reading denied.md", 'gated.md. Hook "guard" denied'):
        assert console.text.count(cause) == 1
    assert_each_request_extends_the_last(model_server)


async def test_a_deeper_file_joins_the_first_result_that_touches_its_folder(project, start, model_server):
    write_all(project.root, {"a/AGENTS.md": "MARK-a", "a/b/CLAUDE.md": "MARK-b", "a/b/x": "x", "top": "x"})
    read = call("read_file", file_path="a/b/x")
    model_server.script(call("read_file", file_path="top"), read, read, "Done.", read)
    app = await start(model_server)
    await enter(app, "one")
    assert (await enter(app, "/context")).text.endswith("instructions: a/AGENTS.md, a/b/CLAUDE.md")
    await app.close()
    await enter(await start(model_server, resume_latest=True), "two")
    assert [marks(result) for result in model_server.tool_results] == [[], ["MARK-a", "MARK-b"], [], []]
    assert_each_request_extends_the_last(model_server)


async def test_a_deeper_file_comes_again_after_a_compaction(project, start, model_server):
    write_all(project.root, {"a/AGENTS.md": "MARK-a", "a/x": "x"})
    read = call("read_file", file_path="a/x")
    model_server.script(read, "Done.", "A summary.", read)
    app = await start(model_server)
    for line in ("one", "/compact", "two"):
        await enter(app, line)
    assert [marks(result) for result in model_server.tool_results] == [["MARK-a"]]


async def test_a_new_branch_changes_neither_the_prefix_nor_the_users_message(project, start, model_server):
    write(project.root / "x", "x")
    commit_all(project.root)
    git(project.root, "checkout", "-b", "first")
    app = await start(model_server)
    await enter(app, "one")
    await app.close()
    assert f"Date: {datetime.now().astimezone():%Y-%m-%d}\nGit branch: first" in system(model_server)
    assert "Do not revert changes" in system(model_server)

    git(project.root, "checkout", "-b", "second")
    model_server.script(call("echo", text="hi"))
    await enter(await start(model_server, resume_latest=True), "two")
    messages = model_server.requests[-1]["messages"]
    assert [message["content"] for message in messages if message["role"] == "user"] == ["one", "two"]
    assert "Git branch: second" in model_server.tool_results[0]
    assert_each_request_extends_the_last(model_server)


async def test_what_init_writes_is_loaded_with_the_next_prompt(project, start, model_server):
    model_server.script(call("file_write", file_path="AGENTS.md", content="MARK-new"))
    app = await start(model_server, permission_mode="acceptEdits")
    await enter(app, "/init in French")
    assert re.match("Write an AGENTS.md.*in French", model_server.requests[0]["messages"][1]["content"], re.S)
    await enter(app, "go")
    assert marks(system(model_server)) == ["MARK-new"]


def test_the_flags_add_text_and_a_folder_but_lift_no_protection(project, model_server, tmp_path):
    write_all(tmp_path, {"lib/a": "MARK-lib", "lib/key": "MARK-key", "lib2/a": "MARK-other"})
    reads = [call("read_file", file_path=str(tmp_path / name)) for name in ("lib/a", "lib/key", "lib2/a")]
    writes = [
        call("file_write", file_path=str(tmp_path / "lib" / name), content="x") for name in ("b", ".git/b")
    ]
    model_server.script(*reads, *writes)
    flags = ["--add-dir", str(tmp_path / "lib"), "--append-system-prompt", "MARK-flag"]
    flags += ["--deny", f"read_file({tmp_path}/lib/key)", "--permission-mode", "acceptEdits"]
    assert superagent(project, *model_server.flags, *flags, "go").returncode == 0
    assert marks(str(model_server.requests[-1]["messages"])) == ["MARK-flag", "MARK-lib"]
    assert str(tmp_path / "lib") in system(model_server)
    assert (tmp_path / "lib/b").exists()
    assert not (tmp_path / "lib/.git").exists()

    run = superagent(project, "--add-dir", "nowhere", "go")
    assert (run.returncode, "'nowhere' is not a folder" in run.stderr) == (2, True)


async def test_a_stored_situation_is_used_again(project, start, model_server):
    stored = (REPOSITORY / "tests/fixtures/v1-situation/conversation.jsonl").read_text()
    write(project.state_folder / "conversations/abc123.jsonl", stored)
    await enter(await start(model_server, resume="abc123"), "two")
    assert "Date: 2026-01-02\nGit branch: stored" in system(model_server)
