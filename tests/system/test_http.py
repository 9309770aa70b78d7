"""Every connection here goes to a loopback server of the test's own."""

import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from superagent.system.http import is_loopback, make_client


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(302)
        self.send_header("Location", "/elsewhere")
        self.send_header("Echo", self.headers.get("Token", ""))
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Recorder))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.paths = []
            server.address = f"127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def names_lead_here(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: resolve("127.0.0.1", *rest, **more)
    )


async def get(url, env, **options):
    async with make_client(url, env, timeout=30, **options) as client:
        return await client.get(url)


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST:1", "127.0.0.1", "127.8.0.2:80", "[::1]", "0.0.0.0"]
)
def test_loopback_hosts(host):
    assert is_loopback(f"http://{host}/v1")


@pytest.mark.parametrize("host", ["127.example.test", "localhost.test", "localhost@api.test", ""])
def test_other_hosts(host):
    assert not is_loopback(f"http://{host}/v1")


async def test_headers_are_sent_and_a_redirect_is_not_followed(serve):
    server = serve()
    response = await get(f"http://{server.address}/a", {}, headers={"Token": "t"})
    assert (response.status_code, response.headers["Echo"], server.paths) == (302, "t", ["/a"])


async def test_loopback_is_never_proxied(serve):
    server, proxy = serve(), serve()
    await get(f"http://{server.address}/a", {"HTTP_PROXY": proxy.address, "ALL_PROXY": proxy.address})
    assert (server.paths, proxy.paths) == (["/a"], [])


@pytest.mark.parametrize(
    ("variables", "proxied"),
    [
        ({"HTTP_PROXY": "http://{proxy}"}, True),
        ({"http_proxy": "{proxy}"}, True),
        ({"ALL_PROXY": "{proxy}"}, True),
        ({"HTTPS_PROXY": "{proxy}"}, False),
        ({"HTTP_PROXY": "{proxy}", "http_proxy": ""}, False),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "other.test, *"}, False),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "Example.test"}, False),
        ({"HTTP_PROXY": "{proxy}", "no_proxy": ".example.test"}, False),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "*.example.test"}, False),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "http://api.example.test:{port}"}, False),
        ({"HTTP_PROXY": "{proxy}", "NO_PROXY": "ample.test,api.example.test:1,10.0.0.0/8,::1,[x,"}, True),
    ],
)
async def test_the_given_variables_choose_the_proxy(serve, names_lead_here, variables, proxied):
    server, proxy = serve(), serve()
    port = server.server_port
    env = {name: value.format(proxy=proxy.address, port=port) for name, value in variables.items()}
    url = f"http://api.example.test:{port}/a"
    await get(url, env)
    assert (server.paths, proxy.paths) == (([], [url]) if proxied else (["/a"], []))


async def test_the_proxy_of_this_process_is_ignored(serve, names_lead_here, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    await get(f"http://api.example.test:{server.server_port}/a", {})
    assert (server.paths, proxy.paths) == (["/a"], [])


async def test_certificates_come_from_the_given_variables(serve, tmp_path, monkeypatch):
    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    url = f"https://{serve(tls).address}/"

    assert (await get(url, {"SSL_CERT_FILE": certificate})).status_code == 302
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        await get(url, {})


async def test_plain_http_loads_no_certificates(serve, tmp_path):
    response = await get(f"http://{serve().address}/", {"SSL_CERT_FILE": str(tmp_path / "missing.pem")})
    assert response.status_code == 302


def test_importing_the_module_does_not_import_httpx2():
    code = "import sys, superagent.system.http; print('httpx2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
