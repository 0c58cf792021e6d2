"""Getting out of a company's network: its proxy and its certificate authority, for calls and downloads alike."""

import os
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
from socksio import SOCKSError

from eqdash.core.errors import UserError, os_cause

# httpx lets the errors of its SOCKS library through.
ERRORS = (httpx2.HTTPError, SOCKSError)
# Other tools name a company's authority in these, so a machine that is set up for those is set up for eqdash.
_OTHER_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# OpenSSL's codes for a certificate that has expired or is not yet valid, and for one made out to another host.
_OUT_OF_DATE, _OTHER_HOST = (9, 10), (62, 64)


@dataclass(frozen=True)
class Route:
    """How to reach an address. `setting` names the variable that chose the proxy."""

    trust: ssl.SSLContext
    proxy: httpx2.Proxy | None = None
    setting: str = ""

    def obstacle(self, error: BaseException) -> str:
        """What kept a connection from being made, if it is something that a setting mends."""
        for cause in _causes(error):
            if isinstance(cause, ssl.SSLCertVerificationError):
                return _about_certificate(cause)
            if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                return "it does not speak TLS, so try http:// in place of https://"
            if isinstance(cause, SOCKSError):
                return f"the proxy in {self.setting} does not speak SOCKS5, {self._way_round}"
            if isinstance(cause, httpx2.ProxyError):
                return f"the proxy in {self.setting} turned the connection down ({cause}), {self._way_round}"
        return ""

    def never_connected(self, error: BaseException) -> bool:
        return any(isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout) for cause in _causes(error))

    def no_connection(self) -> str:
        if self.proxy is None:
            return "no connection could be made"
        return f"no connection could be made through the proxy in {self.setting}, {self._way_round}"

    @property
    def _way_round(self) -> str:
        return f"so change {self.setting} or list the host in NO_PROXY"


def direct(url: str) -> Route:
    """The way to an address with no proxy. Plain HTTP needs no certificates, which are slow to load."""
    return Route(_trusted() if url.lower().startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def route(url: str) -> Route:
    """The way to an address, through the proxy that the environment names for it, if any."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = next((scheme for scheme in (parts.scheme, "all") if proxies.get(scheme)), None)
    if scheme is None or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return Route(_trusted())
    address, setting = proxies[scheme], f"{scheme}_proxy"
    if setting not in os.environ:
        setting = setting.upper()
    try:
        return Route(_trusted(), httpx2.Proxy(address if "://" in address else f"http://{address}"), setting)
    except (ValueError, httpx2.InvalidURL):
        # The address may hold a password, so it is not quoted.
        raise UserError(
            f"eqdash can't use the proxy in {setting}: give it as http://, https:// or socks5:// with a host and port."
        ) from None


def _trusted() -> ssl.SSLContext:
    setting = "SSL_CERT_FILE"
    try:
        context = httpx2.create_ssl_context()
        for setting in _OTHER_BUNDLES:
            bundle = os.environ.get(setting, "")
            if Path(bundle).is_file() and bundle != os.environ.get("SSL_CERT_FILE"):
                context.load_verify_locations(bundle)
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else os_cause(error)
        raise UserError(f"Can't read the certificates that {setting} names: {cause}.") from error
    return context


def _about_certificate(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _OUT_OF_DATE:
        return "its certificate is out of date, so have it renewed or check this machine's clock"
    if error.verify_code in _OTHER_HOST:
        return "its certificate is made out to another host, so use the name that is on it"
    return (
        "its certificate is from an authority that this machine does not trust, "
        "so set SSL_CERT_FILE to a PEM file that holds your company's certificate authority"
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
