"""Check that a real model on a real server calls a hook's tool and repeats its result.

The model is tiny, so this checks the protocol and not an agent's quality. Three prompts are tried over each
protocol, which passes if the hook ran and the answer held its count for most of them.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from real_model.failure import CheckError
from real_model.install import ensure_model, ensure_server
from real_model.server import serve
from real_model.trial import run_trial

APIS = ("chat", "responses", "messages")
# No count here appears in a prompt or in the chat template's examples.
TEXTS = [
    "the old bridge crosses a very wide river today",
    "she sells sea shells by the shore",
    "hooks can be written in any language you like best",
]


def find_program() -> str:
    checkout = Path(__file__).resolve().parents[2]
    folders = [str(checkout / ".venv" / "bin"), *os.get_exec_path()]
    if program := shutil.which("superagent", path=os.pathsep.join(folders)):
        return program
    raise CheckError("superagent is not installed. Run scripts/run --version once to set it up.")


def try_text(program: str, base_url: str, api: str, scratch: Path, text: str) -> bool:
    prompt = f"Count the words in: {text}"
    print(f"> {prompt}", flush=True)
    started = time.monotonic()
    trial = run_trial(program, base_url, api, scratch, prompt)
    hook = "did not run" if trial.counted is None else f"counted {trial.counted}"
    outcome = "ok" if trial.passed else "missed"
    print(
        f"  {outcome}: the hook {hook}; the answer was {trial.answer!r} ({time.monotonic() - started:.0f} s)"
    )
    return trial.passed


def check_protocol(program: str, base_url: str, api: str, scratch: Path) -> bool:
    print(f"Over {api}:", flush=True)
    successes = sum(try_text(program, base_url, api, scratch, text) for text in TEXTS)
    passed = successes > len(TEXTS) / 2
    outcome = "PASS" if passed else "FAIL"
    print(f"{outcome} over {api}: {successes} of {len(TEXTS)} answers used the hook's result.", flush=True)
    return passed


def check(cache: Path, apis: Sequence[str]) -> bool:
    program = find_program()
    cache.mkdir(parents=True, exist_ok=True)
    with (
        serve(ensure_server(cache), ensure_model(cache), cache / "server.log") as base_url,
        # The project's path is in the system prompt, so one path lets the server cache that prompt.
        tempfile.TemporaryDirectory(prefix="real-model-") as scratch,
    ):
        results = [check_protocol(program, base_url, api, Path(scratch)) for api in apis]
    return all(results)


def main() -> int:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "superagent", "real-model")
    parser = argparse.ArgumentParser(prog="scripts/real-model", description=__doc__)
    parser.add_argument("--cache", type=Path, default=default, help="where downloads are kept (%(default)s)")
    parser.add_argument("--api", choices=APIS, action="append", help="only this protocol")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
    try:
        return 0 if check(options.cache.resolve(), options.api or APIS) else 1
    except (CheckError, OSError) as error:
        print(f"real-model: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
