"""A real TLS server on 127.0.0.1 that forwards each connection to a stand-in."""

import selectors
import socket
import ssl
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class TlsProxy(ThreadingTCPServer):
    """Serves `upstream_url` at `url` with a trustme certificate, and counts the handshakes."""

    daemon_threads = True

    def __init__(self, upstream_url, certificate):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream = urlsplit(upstream_url)
        self.url = f"https://127.0.0.1:{self.server_address[1]}{self.upstream.path}"
        self.handshake_count = 0
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(self.context)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseRequestHandler):
    def handle(self):
        self.server.handshake_count += 1
        with (
            suppress(OSError),
            self.server.context.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self.server.upstream.port)) as upstream,
            selectors.DefaultSelector() as selector,
        ):
            selector.register(client, selectors.EVENT_READ, upstream)
            selector.register(upstream, selectors.EVENT_READ, client)
            while True:
                for key, _ in selector.select():
                    # This exceeds a TLS record, so no decrypted bytes are left unread.
                    if not (data := key.fileobj.recv(1 << 16)):
                        return
                    key.data.sendall(data)
