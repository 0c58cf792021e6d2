"""Proxies on a free loopback port. Whatever host they are asked for, they connect to that port on loopback."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP, with CONNECT, and SOCKS5. `asked` holds each host that it was asked for."""

    daemon_threads = True

    def __init__(self, refusing=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.refusing, self.asked = refusing, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        first = self.request.recv(65536)
        if self.server.refusing:
            self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        host, port, pending = self._socks() if first[0] == 5 else self._http(first)
        self.server.asked.append(host)
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as far:
            far.sendall(pending)
            other = {far: self.request, self.request: far}
            while ready := select.select(list(other), [], [], 60)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(data)

    def _socks(self):
        self.request.sendall(b"\x05\x00")
        wish = self.request.recv(1024)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return wish[5:-2].decode("latin-1"), int.from_bytes(wish[-2:]), b""

    def _http(self, first):
        method, where, rest = first.split(b" ", 2)
        parts = urlsplit(where.decode() if b"://" in where else f"//{where.decode()}")
        if method != b"CONNECT":
            return parts.hostname, parts.port, b" ".join([method, parts.path.encode(), rest])
        self.request.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        return parts.hostname, parts.port, b""
