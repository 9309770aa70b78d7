"""The errors that a Python hook may catch."""

from superagent.core.errors import SuperagentError


class SystemOneError(SuperagentError):
    def __init__(self, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.status_code = status_code
