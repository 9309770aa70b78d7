import asyncio
import os
import signal
import sys

import pytest

from superagent.system.processes import KEPT_BYTES, RunOptions, run_process
from tests.support.files import is_running, wait_until


@pytest.fixture(params=["descriptor", "thread"])
def sh(request, tmp_path, monkeypatch):
    """Runs a script under each way of learning that a process has exited; macOS has only the second."""
    if request.param == "thread":
        monkeypatch.delattr(os, "pidfd_open", raising=False)

    def run(script, stdin=b"", timeout=60, **watch):
        return run_process(
            ["sh", "-c", script], tmp_path, RunOptions(timeout, **watch), env=os.environ, stdin=stdin
        )

    return run


async def test_streams_and_the_exit_code_are_kept_apart(sh):
    done = await sh("cat; echo err >&2; exit 3", b"in")
    assert (done.stdout, done.stderr, done.ending) == ("in", "err\n", "exited with code 3")


async def test_a_background_child_that_holds_the_pipes_is_not_waited_for(sh):
    done = await sh("sleep 300 & echo $!")
    assert done.exit_code == 0
    assert is_running(int(done.stdout))
    os.kill(int(done.stdout), signal.SIGKILL)


@pytest.mark.parametrize("script", ["exit 0", "cat >/dev/null", "head -c 1000000 /dev/zero; cat >/dev/null"])
async def test_a_large_input_neither_breaks_a_pipe_nor_deadlocks(sh, script):
    assert (await sh(script, b"x" * 2_000_000)).exit_code == 0


async def test_endless_output_ends_at_the_limit_and_only_its_ends_are_kept(sh):
    done = await sh("yes", max_stdout=4 * KEPT_BYTES)
    assert (done.exit_code, done.failure) == (None, "wrote more than the limit of 4 MiB")
    assert len(done.stdout) < KEPT_BYTES + 100
    assert "bytes cut" in done.stdout


async def test_a_timeout_is_a_failure_without_an_exit_code(sh):
    done = await sh("sleep 300", timeout=0.05)
    assert (done.exit_code, done.ending) == (None, "timed out after 0.05 s")


async def test_cancelling_ends_the_whole_process_group(sh):
    lines = asyncio.Queue()
    task = asyncio.create_task(sh("sleep 300 & echo $!; wait", on_stdout=lines.put_nowait))
    grandchild = int(await lines.get())
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    wait_until(lambda: not is_running(grandchild))


async def test_output_is_cleaned_and_heard_line_by_line(sh):
    lines = []
    done = await sh(r"printf 'a\000\377\nlast' >&2", on_stderr=lines.append)
    assert (done.stderr, lines) == ("a\ufffd\ufffd\nlast", ["a\ufffd\ufffd", "last"])


async def test_a_signal_is_named(sh):
    assert (await sh("kill -9 $$")).ending == "was killed by signal 9"


@pytest.mark.parametrize("argv", [["./absent"], ["echo", "a\0b"]])
async def test_a_process_that_cannot_start_is_a_result(tmp_path, argv):
    assert (await run_process(argv, tmp_path, RunOptions(60), env=os.environ)).failure.startswith(
        "did not start"
    )


async def test_awkward_folders_and_words_are_never_expanded(tmp_path):
    folder = tmp_path / "my proj's $dir/é"
    folder.mkdir(parents=True)
    done = await run_process(["echo", "$(touch x); it's"], folder, RunOptions(60), env=os.environ)
    assert (done.stdout, os.listdir(folder)) == ("$(touch x); it's\n", [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a session's processes")
async def test_a_timeout_also_ends_a_group_that_the_process_started(tmp_path):
    line = "timeout 300 sh -c 'echo $$; exec sleep 300'; true"
    done = await run_process(["sh", "-c", line], tmp_path, RunOptions(timeout=2), env=os.environ)
    assert "timed out" in done.failure
    wait_until(lambda: not is_running(int(done.stdout)))
