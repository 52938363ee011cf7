"""Counts what a browser downloads, on the wire."""

import contextlib
import select
import socket
import socketserver
import threading


class CountingProxy(socketserver.ThreadingTCPServer):
    """Passes TCP on to a port of this machine. It counts the answers, but not the WebSockets'."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.target, self.port, self.sizes = target, self.server_address[1], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take_count(self):
        """Bytes that have come by HTTP since the last call."""
        sizes, self.sizes = self.sizes, []
        return sum(sizes)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Forwarder(socketserver.BaseRequestHandler):
    def handle(self):
        browser, is_socket = self.request, False
        with (
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.target)) as server,
        ):
            while True:
                source = select.select([browser, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                is_socket = is_socket or data.startswith(b"GET /_/socket/")
                if source is server and not is_socket:
                    self.server.sizes.append(len(data))
                (browser if source is server else server).sendall(data)
