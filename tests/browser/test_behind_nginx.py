"""eqdash behind a real nginx with TLS, set up with the very lines that the manual gives."""

import re
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

import pytest
import trustme
from playwright.sync_api import expect

from tests.helpers import ROOT, free_port, until
from tests.loopback import chunk, events

PASSWORD = "open sesame"


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@pytest.fixture
def nginx(tmp_path):
    """The proxy's address, and the port behind it."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("needs nginx")
    outer, inner, certificate = free_port(), free_port(), tmp_path / "eqdash.pem"
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/sharing.md").read_text(), re.DOTALL)[1]
    server = server.replace("listen 443", f"listen 127.0.0.1:{outer}").replace(":8501", f":{inner}")
    server = re.sub(r"/etc/ssl/eqdash\.\w+", str(certificate), server)
    folders = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {server} }}")
    with subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        until(lambda: _listens(outer))
        yield f"https://127.0.0.1:{outer}", inner
        process.terminate()


def sign_in(visitor, password=PASSWORD):
    visitor.page.get_by_label("Password", exact=True).fill(password)
    visitor.page.get_by_role("button", name="Sign in").click()


def test_sign_in_follow_a_deep_link_stream_a_probe_carry_on_after_a_restart_and_sign_out(nginx, serve, tab, endpoint):
    gate = threading.Event()

    def streamed():
        yield chunk("The first words. ")
        gate.wait(120)
        yield chunk("The last words.", "stop")

    (url, port), server = nginx, endpoint(lambda _: events(streamed()))
    serve(port=port, cold=True, EQDASH_PASSWORD=PASSWORD)
    visitor = tab(link := f"{url}/probe?benchmark=starter-dialogues&open=1", ignore_https_errors=True)
    sign_in(visitor)
    visitor.sees("Scenario to send")
    (cookie,) = (each for each in visitor.page.context.cookies() if each["name"] == "eqdash_session")
    assert (visitor.page.url, cookie["secure"]) == (link, True)
    visitor.connect(server, "live")
    visitor.button("Send").click()
    expect(visitor.page.locator(".eq-reply")).to_contain_text("The first words.")
    visitor.lacks("The last words.")
    gate.set()
    visitor.sees("The last words.", "First token after")

    serve.stop()
    serve(port=port, EQDASH_PASSWORD=PASSWORD)
    expect(visitor.page.get_by_text("Your sign-in has ended")).to_be_visible()
    sign_in(visitor, "wrong")
    expect(visitor.page.get_by_text("That is not the password.")).to_be_visible()
    sign_in(visitor)
    expect(visitor.page.get_by_text("Your sign-in has ended")).to_be_hidden()
    visitor.sees("In recorded runs")
    visitor.page.locator(".st-key-Next button:visible").click()
    expect(visitor.page.get_by_role("combobox", name="Scenario to send (2 of")).to_be_visible()

    cookies = visitor.page.context.cookies()
    visitor.page.get_by_role("link", name="Sign out").click()
    expect(visitor.page).to_have_title("Sign in to eqdash")
    visitor.page.context.add_cookies(cookies)
    assert visitor.page.goto(link).status == 401
