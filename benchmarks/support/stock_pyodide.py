"""A page that does nothing but start Pyodide as it comes from npm, in a worker."""

import contextlib
import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PAGES = {
    "/": (
        "text/html",
        """<body><script>
        const worker = new Worker("/worker.js", { type: "module" });
        worker.onmessage = () => (document.body.dataset.status = "playing");
        </script>""",
    ),
    "/worker.js": (
        "text/javascript",
        'import { loadPyodide } from "/pyodide.mjs"; await loadPyodide(); postMessage("");',
    ),
}


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path not in PAGES:
            super().do_GET()
            return
        content_type, text = PAGES[self.path]
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def stock_page(runtime):
    """Its link."""
    handler = functools.partial(_Handler, directory=runtime.folder / "node_modules/pyodide")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/"
        server.shutdown()
