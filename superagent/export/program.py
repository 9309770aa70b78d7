"""Names our own program, for the files from which others start it."""

import os
import sys


def own_command() -> list[str]:
    """Return the words that start this installation of Superagent from any folder, with any PATH."""
    if os.path.basename(sys.argv[0]) == "superagent":
        return [os.path.abspath(sys.argv[0])]
    return [sys.executable, "-P", "-m", "superagent"]
