"""Rules for commands that stop the machine or delete what a service holds."""

from __future__ import annotations

from collections.abc import Iterator

from call import Call
from verdict import Verdict, ask

# Commands that are sometimes right, but never casually: the program and its leading operands.
RISKY = {
    "shutdown": "stops the machine",
    "reboot": "restarts the machine",
    "halt": "stops the machine",
    "poweroff": "stops the machine",
    "systemctl reboot": "restarts the machine",
    "systemctl poweroff": "stops the machine",
    "dropdb": "deletes a database",
    "terraform destroy": "deletes infrastructure",
    "docker system prune": "deletes containers and images",
    "docker volume prune": "deletes stored data",
    "kubectl delete namespace": "deletes everything in a namespace",
    "gh repo delete": "deletes a repository",
}


def judge(call: Call) -> Iterator[Verdict]:
    if call.has("--help", "--dry-run"):
        return
    words = [call.program, *call.operands()]
    for length in (1, 2, 3):
        start = " ".join(words[:length])
        if start in RISKY:
            yield ask(f"`{start}` {RISKY[start]}.")
    if call.program == "crontab" and call.has("-r"):
        yield ask("`crontab -r` deletes every cron job.")
    if call.program == "kill" and "-1" in call.args[1:]:
        yield ask("`kill -1` as a target ends every process of this user.")
