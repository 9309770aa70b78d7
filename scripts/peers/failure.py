"""An expected failure. Its message names the cause and the fix."""


class PeerError(Exception):
    pass
