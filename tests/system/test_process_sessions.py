import io
import signal
import subprocess
import sys

import pytest

from superagent.system import process_sessions


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists a session's groups.")
@pytest.mark.parametrize("state", ["X", "R"])
def test_a_process_that_is_reaped_while_it_is_listed_has_no_group_to_signal(monkeypatch, state):
    with subprocess.Popen(["sleep", "30"], start_new_session=True) as leader:
        # What Linux shows for a few microseconds.
        reaped = f"{leader.pid} (sleep) {state} 0 -1 -1 0 -1".encode()
        monkeypatch.setattr(process_sessions, "open", lambda *_: io.BytesIO(reaped), raising=False)
        try:
            assert not process_sessions.is_session_alive(leader.pid)
            process_sessions.signal_session(leader.pid, signal.SIGTERM)
            assert leader.wait() == -signal.SIGTERM
        finally:
            leader.kill()
