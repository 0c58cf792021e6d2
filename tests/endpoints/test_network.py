"""Proxies and a company's own certificate authority. Only the test's proxy can find the host `company.test`."""

import functools
import os
import ssl
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from tests.helpers import choices, free_port, right, write_pack
from tests.loopback import Endpoint
from tests.proxies import Proxy

HOST = "company.test"


@pytest.fixture(autouse=True)
def _plain_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def proxy():
    started = Proxy()
    yield started
    started.close()


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose authority is in ca.pem."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", HOST).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context


@pytest.fixture
def secure(tls):
    server = Endpoint(right, tls)
    yield server
    server.close()


@pytest.fixture
def ask(cli):
    return lambda url: cli("run", write_pack("p", choices(2)), "-m", "m", "--base-url", url)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("setting", ["HTTP_PROXY=http://{}", "ALL_PROXY=socks5://{}", "all_proxy=socks4://{}"])
def test_an_endpoint_on_loopback_is_reached_directly(ask, endpoint, proxy, monkeypatch, setting, host):
    monkeypatch.setenv(*setting.format(proxy.address).split("="))
    assert (ask(endpoint().url.replace("127.0.0.1", host)).code, proxy.asked) == (0, [])


@pytest.mark.parametrize("setting", ["HTTPS_PROXY=http://{}", "https_proxy={}", "ALL_PROXY=socks5h://{}"])
def test_any_other_goes_through_the_proxy(ask, secure, proxy, monkeypatch, setting):
    monkeypatch.setenv(*setting.format(proxy.address).split("="))
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert (ask(secure.url.replace("127.0.0.1", HOST)).code, set(proxy.asked)) == (0, {HOST})


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(ask, secure, proxy, monkeypatch):
    proxy.refusing = True
    causes = {
        f"socks4://me:secret@{proxy.address}": "socks5://",
        f"http://me:secret@{proxy.address}": "407",
        f"http://me:secret@127.0.0.1:{free_port()}": "no connection could be made through",
        f"socks5://me:secret@{proxy.address}": "does not speak SOCKS5",
    }
    for address, words in causes.items():
        monkeypatch.setenv("ALL_PROXY", address)
        said = ask(secure.url.replace("127.0.0.1", HOST)).sentence
        assert words in said, said
        assert "ALL_PROXY" in said, said
        assert "secret" not in said, said


@pytest.mark.parametrize("setting", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_companys_own_authority_is_named_and_then_works(ask, secure, monkeypatch, setting):
    said = ask(secure.url).sentence
    assert "authority that this machine does not trust" in said
    assert "SSL_CERT_FILE" in said
    monkeypatch.setenv(setting, "ca.pem")
    assert ask(secure.url).code == 0


def test_other_mistakes_with_tls_are_named(ask, secure, endpoint, monkeypatch):
    assert "try http://" in ask(endpoint().url.replace("http:", "https:")).sentence
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert "another host" in ask(secure.url.replace("127.0.0.1", "localhost")).sentence
    monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
    assert "SSL_CERT_FILE names: no such file" in ask(secure.url).sentence


@pytest.mark.parametrize("setting", ["", "HTTPS_PROXY=http://{}", "ALL_PROXY=socks5h://{}"])
def test_a_download_over_tls_from_a_companys_own_mirror(public, cli, tls, proxy, monkeypatch, home, setting):
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=public))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    if setting:
        monkeypatch.setenv(*setting.format(proxy.address).split("="))
    command = "fetch", "awarellm", "--from", f"https://{HOST if setting else '127.0.0.1'}:{server.server_port}"
    assert "SSL_CERT_FILE" in cli(*command).sentence
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert "1 file" in cli(*command).out
    assert (len(list(home.rglob("AwareEval.json"))), set(proxy.asked)) == (1, {HOST} if setting else set())
    server.shutdown()
    server.server_close()
