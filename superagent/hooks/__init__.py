"""The hook host. What it exports here is the public API, for hooks written as Python classes."""

from superagent.hooks.python.api import BaseHook, HookHelpers, HookType
from superagent.hooks.python.errors import SystemOneError

__all__ = ["BaseHook", "HookHelpers", "HookType", "SystemOneError"]
