"""A handler that is an HTTP endpoint: the payload is posted, and the body stands for standard output."""

import asyncio
import time
from collections.abc import Collection, Mapping
from dataclasses import field, replace

from superagent.core.frozen import frozen
from superagent.core.secrets import Secrets
from superagent.core.text import compact_json, decode
from superagent.hooks.definitions import Request
from superagent.shell.variables import replace_variables
from superagent.system.http import make_client
from superagent.system.processes import KEPT_BYTES, ProcessResult


@frozen
class HttpAction:
    url: str
    headers: Mapping[str, str]
    allowed: Collection[str]  # The variables that a header may hold. Any other is left empty.
    variables: Mapping[str, str]  # These win over `env`.
    timeout: float
    env: Mapping[str, str] = field(compare=False, repr=False)
    secrets: Secrets = field(default_factory=Secrets, compare=False, repr=False)

    def __str__(self) -> str:
        if not self.allowed:
            return f"POST {self.url}"
        names = ", ".join(f"${name}" for name in self.allowed)
        return f"POST {self.url} with {names}"

    async def run(self, request: Request) -> ProcessResult:
        import httpx2

        started = time.monotonic()
        try:
            async with asyncio.timeout(self.timeout):
                result = await self._post(compact_json(request.input).encode())
        except TimeoutError:
            result = ProcessResult(failure=f"timed out after {self.timeout:g} s")
        except (httpx2.LocalProtocolError, UnicodeError):  # Their messages would show a header's value.
            result = ProcessResult(failure="has a header that HTTP cannot carry")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            cause = str(error) or type(error).__name__
            result = ProcessResult(failure=f"got no answer from {self.url} ({cause})")
        return replace(result, seconds=time.monotonic() - started)

    async def _post(self, payload: bytes) -> ProcessResult:
        headers = {"Content-Type": "application/json"}
        for name, value in self.headers.items():
            headers[name] = replace_variables(value, self._variable_value)

        body = bytearray()
        async with (
            make_client(self.url, self.env, timeout=None) as client,
            client.stream("POST", self.url, content=payload, headers=headers) as response,
        ):
            if not response.is_success:
                return ProcessResult(failure=f"got status {response.status_code} from {self.url}")
            async for block in response.aiter_bytes():
                body += block
                if len(body) > KEPT_BYTES:
                    return ProcessResult(failure=f"got more than the limit of {KEPT_BYTES >> 20} MiB")

        text = decode(body).removeprefix("\ufeff").strip()
        if text and not text.startswith("{"):  # A login page must not pass for consent, or for context.
            failure = f"got an answer from {self.url} that is not a JSON object"
            return ProcessResult(stdout=text, failure=failure)
        return ProcessResult(0, text)

    def _variable_value(self, name: str) -> str:
        if name not in self.allowed or name in self.secrets.variables:
            return ""
        if name in self.variables:
            return self.variables[name]
        return self.env.get(name, "")
