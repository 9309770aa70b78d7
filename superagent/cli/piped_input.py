"""What a one-shot run does with its stdin."""

import fcntl
import sys
import termios
from array import array

from superagent.core.errors import ConfigError
from superagent.documents import MAX_BYTES, decode_text

UNREAD_HINT = 'Standard input holds data that was not read. To attach it, end with -: superagent -p "TEXT" -'


def read_stdin() -> str:
    if sys.stdin is None:
        return ""
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError(f"The input is over the limit of {MAX_BYTES >> 20} MiB. Name a file instead.")
    return decode_text(data).strip()


def stdin_holds_data() -> bool:
    """Look without reading or waiting: the data may be meant for the script that runs us."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    waiting = array("i", [0])
    try:
        fcntl.ioctl(sys.stdin.fileno(), termios.FIONREAD, waiting)
    except (OSError, ValueError):
        return False
    return waiting[0] > 0
