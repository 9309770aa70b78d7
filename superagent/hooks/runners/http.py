"""A handler that is an HTTP endpoint: the payload is posted, and the body stands for standard output."""

import asyncio
import os
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from superagent.core.text import compact_json, decode
from superagent.hooks.definitions import Request
from superagent.hooks.programs import ANY_REFERENCE
from superagent.system.processes import KEPT_BYTES, ProcessResult

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class HttpAction:
    url: str
    headers: Mapping[str, str]
    allowed: Collection[str]  # The variables that a header may hold. Any other is left empty.
    variables: Mapping[str, str]  # Over the inherited ones.
    timeout: float

    def __str__(self) -> str:
        sends = f" with {', '.join(f'${name}' for name in self.allowed)}" if self.allowed else ""
        return f"POST {self.url}{sends}"

    async def run(self, request: Request) -> ProcessResult:
        import httpx2

        started = time.monotonic()
        try:
            async with asyncio.timeout(self.timeout):
                done = await self._post(compact_json(request.input).encode())
        except TimeoutError:
            done = ProcessResult(failure=f"timed out after {self.timeout:g} s")
        except (httpx2.LocalProtocolError, UnicodeError):  # Their messages would show a header's value.
            done = ProcessResult(failure="has a header that HTTP cannot carry")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            done = ProcessResult(
                failure=f"got no answer from {self.url} ({str(error) or type(error).__name__})"
            )
        return replace(done, seconds=time.monotonic() - started)

    async def _post(self, body: bytes) -> ProcessResult:
        import ssl

        import httpx2

        address = urlsplit(self.url)
        # Plain HTTP need not wait for certificates to load, and a proxy cannot reach this machine's ports.
        verify = address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        proxied = address.hostname not in _THIS_MACHINE
        headers = {name: ANY_REFERENCE.sub(self._value, value) for name, value in self.headers.items()}
        async with (
            httpx2.AsyncClient(timeout=None, verify=verify, trust_env=proxied) as client,
            client.stream(
                "POST", self.url, content=body, headers={"Content-Type": "application/json"} | headers
            ) as response,
        ):
            if not response.is_success:
                return ProcessResult(failure=f"got status {response.status_code} from {self.url}")
            answer = bytearray()
            async for block in response.aiter_bytes():
                answer += block
                if len(answer) > KEPT_BYTES:
                    return ProcessResult(failure=f"got more than the limit of {KEPT_BYTES >> 20} MiB")
        text = decode(answer).removeprefix("\ufeff").strip()
        if text and not text.startswith("{"):  # A login page must not pass for consent, or for context.
            return ProcessResult(failure=f"got an answer from {self.url} that is not a JSON object")
        return ProcessResult(0, text)

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        return self.variables.get(name, os.environ.get(name, "")) if name in self.allowed else ""
