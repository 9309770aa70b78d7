"""Exit codes that no `SuperagentError` carries."""

FAILED = 1
INTERRUPTED = 130
