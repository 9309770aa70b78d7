"""One run of the real program in a scratch project, and the judgement of it."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from real_model.failure import CheckError

TURN_SECONDS = 600


@dataclass(frozen=True)
class Trial:
    counted: str | None  # What the hook itself recorded, if it ran.
    answer: str

    @property
    def passed(self) -> bool:
        return self.counted in re.findall(r"\d+", self.answer)


def run_trial(program: str, base_url: str, api: str, scratch: Path, prompt: str) -> Trial:
    project, home = scratch / "project", scratch / "home"
    hook = Path(__file__).with_name("word-count")
    shutil.copytree(hook, project / "internal-hooks" / hook.name, dirs_exist_ok=True)
    proof = project / "counted.txt"
    proof.unlink(missing_ok=True)
    home.mkdir(exist_ok=True)
    command = [program, "--cwd", str(project), "--activate", "word-count", "--max-steps", "3"]
    command += ["--base-url", base_url, "--api", api, "--model", "smollm2"]
    command += ["--output-format", "stream-json", "-p", prompt]
    try:
        run = subprocess.run(
            command,
            env={"PATH": os.environ["PATH"], "HOME": str(home)},  # None of the user's keys or settings.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=TURN_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise CheckError(f"superagent gave no answer in {TURN_SECONDS} s.") from None
    return Trial(proof.read_text() if proof.exists() else None, _answer(run))


def _answer(run: subprocess.CompletedProcess[str]) -> str:
    results = [event for event in map(json.loads, run.stdout.splitlines()) if event["type"] == "result"]
    if not results:
        raise CheckError(f"superagent exited with code {run.returncode} and no result; its output is above.")
    return "" if run.returncode else str(results[-1]["result"])
