"""Hangs Superagent itself: this sleep keeps the interpreter's lock, so no timer in Python can end it."""

import ctypes
from typing import Any

from superagent.hooks import BaseHook, HookType


class Freeze(BaseHook):
    type = HookType.PRE_TOOL

    async def execute(self, coder: Any, metadata: dict[str, Any]) -> None:
        ctypes.PyDLL(None).sleep(300)
