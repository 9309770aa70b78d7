"""Makes every HTTP client, so that all of them treat proxies, certificates and redirects alike."""

import ipaddress
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from superagent.core.lazy_regex import lazy_regex

if TYPE_CHECKING:
    import ssl

    import httpx2

_LOOPBACK_HOST = lazy_regex(r"localhost|::1|0\.0\.0\.0|127\.[0-9.]+")


def is_loopback(url: str) -> bool:
    """Return whether the URL names this machine."""
    host = urlsplit(url).hostname or ""
    return _LOOPBACK_HOST.fullmatch(host) is not None


def make_client(
    url: str,
    env: Mapping[str, str],
    *,
    timeout: "float | httpx2.Timeout | None",
    headers: Mapping[str, str] | None = None,
    keepalive_seconds: float | None = None,
) -> "httpx2.AsyncClient":
    """Make a client for the server at `url`. It follows no redirects.

    The proxy and the trusted certificates come from `env`, never from this process's variables.
    A malformed address raises ValueError or httpx2.InvalidURL, and unreadable certificates raise OSError.
    """
    import httpx2  # Slow to import, and most runs of a hook need no HTTP.

    proxy = None
    proxy_url = _proxy_url(url, env)
    if proxy_url.startswith("https:"):
        proxy = httpx2.Proxy(proxy_url, ssl_context=_ssl_context(proxy_url, env))
    elif proxy_url:
        proxy = httpx2.Proxy(proxy_url)

    limits = httpx2.Limits()
    if keepalive_seconds is not None:
        limits = httpx2.Limits(keepalive_expiry=keepalive_seconds)

    return httpx2.AsyncClient(
        timeout=timeout,
        headers=headers,
        limits=limits,
        proxy=proxy,
        verify=_ssl_context(url, env),
        follow_redirects=False,
        trust_env=False,
    )


def _ssl_context(url: str, env: Mapping[str, str]) -> "ssl.SSLContext":
    import ssl

    import httpx2

    if urlsplit(url).scheme != "https":
        # Loading certificates takes 50 ms. Plain HTTP needs none, so it gets a context that trusts nobody.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if env.get("SSL_CERT_FILE"):
        return ssl.create_default_context(cafile=env["SSL_CERT_FILE"])
    if env.get("SSL_CERT_DIR"):
        return ssl.create_default_context(capath=env["SSL_CERT_DIR"])
    return httpx2.create_ssl_context(trust_env=False)


def _proxy_url(url: str, env: Mapping[str, str]) -> str:
    """Return the proxy to use for the URL, or "" for a direct connection."""
    if is_loopback(url):
        return ""  # A proxy cannot reach this machine's own ports.
    address = urlsplit(url)
    for entry in _proxy_variable("no_proxy", env).split(","):
        if _no_proxy_matches(entry.strip().lower(), address):
            return ""
    proxy = _proxy_variable(f"{address.scheme}_proxy", env) or _proxy_variable("all_proxy", env)
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


def _proxy_variable(name: str, env: Mapping[str, str]) -> str:
    """Read a proxy variable. As in curl and urllib, its lower-case form wins, even when it is empty."""
    if name in env:
        return env[name]
    if name == "http_proxy" and "REQUEST_METHOD" in env:
        return ""  # Under CGI, a request's `Proxy` header sets HTTP_PROXY.
    return env.get(name.upper(), "")


def _no_proxy_matches(entry: str, address: SplitResult) -> bool:
    """Match one entry of NO_PROXY: `*`, an IP address or range, or a domain with optional scheme and port."""
    host = address.hostname or ""
    if not entry:
        return False
    if entry == "*":
        return True
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        pass  # One of the two is a name.

    if "://" not in entry:
        entry = f"all://{entry}"
    try:
        exempt = urlsplit(entry)
        port = exempt.port
    except ValueError:
        return False
    if exempt.scheme not in ("all", address.scheme) or port not in (None, address.port):
        return False
    domain = (exempt.hostname or "").removeprefix("*")
    if domain.startswith("."):
        return host.endswith(domain)
    return host == domain or host.endswith(f".{domain}")
