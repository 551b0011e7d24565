"""The demo's origin: static files and a plain web server, which know nothing of the proxy."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from minpath.cli.demo_site.outline import ASSETS, Outline
from minpath.cli.demo_site.visitors import VISITS
from minpath.templates import environment


def write_site(outline: Outline, folder: Path, preview_port: str) -> None:
    template = environment.get_template("demo/page.html")
    documents = {
        page.path: template.render(
            page=page, ancestors=outline.ancestors(page), children=outline.children(page)
        )
        for page in outline.pages
    }
    frame = environment.get_template("demo/phone.html")
    documents["/phone/"] = frame.render(preview_port=preview_port, visits=VISITS)
    for path, html in documents.items():
        file = folder / path.lstrip("/") / "index.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html, encoding="utf-8")
    (folder / "style.css").write_bytes((ASSETS / "style.css").read_bytes())


@contextmanager
def serving(folder: Path, surge: Callable[[], str]) -> Iterator[str]:
    """Gives the URL of a server on a free loopback port. A POST to it starts the `surge`."""
    with _Server(("127.0.0.1", 0), partial(_Files, surge, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # the default of 5 drops connections in a burst

    def handle_error(self, *_: object) -> None:
        """A visitor who leaves in mid-page is not worth a traceback."""


class _Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, surge: Callable[[], str], *arguments: Any, directory: str) -> None:
        self._surge = surge
        super().__init__(*arguments, directory=directory)

    def do_POST(self) -> None:
        outcome = self._surge().encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(outcome)))
        self.send_header("Connection", "close")  # any body stays unread
        self.end_headers()
        self.wfile.write(outcome)

    def log_message(self, *_: object) -> None:
        """The terminal is the proxy's."""
