"""Count words, and leave the result in the project as proof of the run."""

import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    count = len(json.load(sys.stdin)["text"].split())
    Path(os.environ["SUPERAGENT_CWD"], "counted.txt").write_text(str(count))
    print(count)
