"""The short form of `scripts/soak-host`."""

from scripts.soak_host import Soak


def test_no_denial_is_lost_and_no_hook_runs_twice_when_the_host_is_killed(tmp_path):
    outcome = Soak(tmp_path, calls=120, kills=1, seed=1).run()

    assert outcome.faults == []
    assert outcome.kills == 1
    assert outcome.answered + outcome.blocked_by_kill == 120
    assert outcome.served_by_last_host > 0
