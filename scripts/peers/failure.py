"""An expected failure. Its message names the cause and the fix."""


class PeerError(Exception):
    pass


class OldNodeError(PeerError):
    """One peer cannot run here. The others still can."""
