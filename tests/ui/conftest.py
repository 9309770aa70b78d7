import io
import os

import pytest

from superagent.ui.stream import Stream


class SizedStream(Stream):
    """Collects what a terminal of this size would be sent."""

    size = None

    def __init__(self, columns=80, rows=24, colour=False):
        super().__init__(io.StringIO())
        self.size, self.is_terminal, self.colour = os.terminal_size((columns, rows)), True, colour


@pytest.fixture
def sized_stream():
    return SizedStream
