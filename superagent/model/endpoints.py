"""The addresses and headers of requests to a model server."""

import re
from collections.abc import Mapping

from superagent.model.providers import ANTHROPIC, OPENAI, ModelChoice, is_azure

# Version 2026-10-21 adds nothing that we use, refuses a temperature, and is missing on some gateways.
ANTHROPIC_VERSION = "2023-06-01"
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def endpoint_url(base_url: str, path: str) -> str:
    """Add a path to a base URL, and keep its query string."""
    base, mark, query = base_url.partition("?")
    return f"{base}{path}{mark}{query}"


def server_url(base_url: str, path: str) -> str:
    """Like `endpoint_url`, for a server's own API, which lies beside /v1."""
    base, mark, query = base_url.partition("?")
    return f"{base.removesuffix('/v1')}{path}{mark}{query}"


def request_headers(choice: ModelChoice, env: Mapping[str, str]) -> dict[str, str]:
    """Return the headers of every request, with their names in lower case."""
    headers = {"accept": "application/json", "content-type": "application/json"}
    if choice.api == "messages":
        headers["anthropic-version"] = ANTHROPIC_VERSION
    if choice.api_key:
        for name in _key_headers(choice):
            headers[name] = choice.api_key
        if "authorization" in headers:
            headers["authorization"] = f"Bearer {choice.api_key}"
    if choice.preset == OPENAI:
        headers.update(_account_headers(env))
    for name, value in choice.headers:
        headers[name.lower()] = value
    return headers


def is_valid_header(name: str, value: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name)) and value.isascii() and value.isprintable()


def _key_headers(choice: ModelChoice) -> list[str]:
    if choice.api == "messages" and choice.preset == ANTHROPIC:
        return ["x-api-key"]
    if choice.api == "messages":
        return ["x-api-key", "authorization"]  # Other servers read one or the other.
    if is_azure(choice.base_url) or "api-version=" in choice.base_url:
        return ["api-key", "authorization"]  # The first takes a key, and the second an Entra token.
    return ["authorization"]


def _account_headers(env: Mapping[str, str]) -> dict[str, str]:
    """Read the openai package's variables for headers, which are meant for OpenAI alone."""
    headers = {}
    if "OPENAI_ORG_ID" in env:
        headers["openai-organization"] = env["OPENAI_ORG_ID"]
    if "OPENAI_PROJECT_ID" in env:
        headers["openai-project"] = env["OPENAI_PROJECT_ID"]
    for line in env.get("OPENAI_CUSTOM_HEADERS", "").split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip().lower()] = value.strip()
    return headers
