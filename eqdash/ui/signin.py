"""The password gate. It stands before the whole server, so downloads and the socket are behind it too."""

import asyncio
import hmac
import secrets
from time import monotonic, time
from urllib.parse import parse_qs

from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eqdash.endpoints.presets import variable
from eqdash.ui import access

COOKIE = "eqdash_session"
LASTS = 12 * 3600
LONGEST_WAIT = 30
# A page that has lost its connection asks for these, and they tell nothing.
_OPEN_PATHS = ("/_stcore/health", "/_stcore/host-config")
_NO_STORE = {"Cache-Control": "no-store"}
_FORM = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Sign in to eqdash</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font:1.1rem system-ui;display:grid;place-content:center;min-height:90vh">
<form method="post" style="display:grid;gap:.8rem;width:20rem"><h1 style="margin:0">eqdash</h1>
<label for="password">Password</label>
<input id="password" name="password" type="password" autofocus required style="font:inherit;padding:.5rem">
<button style="font:inherit;padding:.5rem;border:0;border-radius:.4rem;background:#4F46E5;color:#fff">Sign in</button>
<p role="alert">{}</p></form></html>"""


def middleware() -> list[Middleware]:
    password = variable(access.PASSWORD)
    return [Middleware(Gate, password=password)] if password else []


class Gate:
    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app, self._password = app, password.encode()
        # A restart signs everyone out.
        self._secret = secrets.token_bytes(32)
        self._misses = 0
        self._next_try = 0.0
        self._signed_out: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in _OPEN_PATHS:
            await self._app(scope, receive, send)
        elif scope["type"] == "http" and scope["path"] == "/sign-out":
            await self._sign_out(scope)(scope, receive, send)
        elif self._signed_in(scope):
            await self._serve(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            request = Request(scope, receive)
            response = await self._guess(request) if request.method == "POST" else _form("", 401)
            await response(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def while_signed_in() -> Message:
            """An open socket must not outlast its sign-in."""
            message = await receive()
            if message["type"] != "websocket.receive" or self._signed_in(scope):
                return message
            await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}

        if scope["type"] == "http" and scope["path"] == "/signed-in":
            await Response(status_code=204, headers=_NO_STORE)(scope, receive, send)
        else:
            await self._app(scope, while_signed_in, send)

    def _sign_out(self, scope: Scope) -> Response:
        if self._signed_in(scope):
            self._signed_out.add(HTTPConnection(scope).cookies[COOKIE])
        response = RedirectResponse("./", 303, _NO_STORE)
        response.delete_cookie(COOKIE)
        return response

    def _token(self, terms: str) -> str:
        """`terms` are when it expires, and a random part that makes it this sign-in's alone."""
        return f"{terms}.{hmac.new(self._secret, terms.encode(), 'sha256').hexdigest()}"

    def _signed_in(self, scope: Scope) -> bool:
        token = HTTPConnection(scope).cookies.get(COOKIE, "")
        terms = token.rpartition(".")[0]
        is_ours = hmac.compare_digest(token.encode(), self._token(terms).encode())
        return is_ours and int(terms.partition(".")[0]) > time() and token not in self._signed_out

    async def _guess(self, request: Request) -> Response:
        """Guesses share one clock, whoever makes them, so many connections are no faster than one."""
        body = b""
        async for chunk in request.stream():
            body = body + chunk
            if len(body) > 4096:
                return _form("That is not the password.", 401)
        wait = self._next_try - monotonic()
        if wait > 0:
            return _form(f"Too many wrong guesses: try again in {wait + 1:.0f} seconds.", 429)
        guess = parse_qs(body.decode(errors="replace")).get("password", [""])[0]
        if not hmac.compare_digest(guess.strip().encode(), self._password):
            self._misses += 1
            self._next_try = monotonic() + min(2.0 ** min(max(self._misses - 3, 0), 9), LONGEST_WAIT)
            await asyncio.sleep(1)
            return _form("That is not the password.", 401)
        self._misses = 0
        # A bare query keeps the path, and can't send the browser to another site.
        response = RedirectResponse(f"?{request.url.query}", 303)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        token = self._token(f"{int(time()) + LASTS}.{secrets.token_hex(8)}")
        response.set_cookie(COOKIE, token, httponly=True, secure=secure)
        return response


def _form(message: str, status: int) -> Response:
    return HTMLResponse(_FORM.format(message), status, _NO_STORE)
