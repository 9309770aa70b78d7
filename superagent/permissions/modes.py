"""How much the agent may do without asking."""

from enum import StrEnum


class Mode(StrEnum):
    DEFAULT = "default"
    ACCEPT_EDITS = "acceptEdits"
    AUTO = "auto"
    PLAN = "plan"
    BYPASS = "bypass"
