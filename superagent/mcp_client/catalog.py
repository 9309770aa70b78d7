"""What a server offers."""

from collections.abc import Mapping
from typing import NamedTuple

from superagent.core.text import JsonObject


class ServerTool(NamedTuple):
    name: str
    description: str
    parameters: JsonObject


class ServerPrompt(NamedTuple):
    name: str
    description: str
    arguments: Mapping[str, bool]  # In their order, each with whether it is required.


class ServerCatalog(NamedTuple):
    tools: tuple[ServerTool, ...] = ()
    prompts: tuple[ServerPrompt, ...] = ()
