"""What a daemon serves to browsers. All of it is in memory, so no request can name a file on disk.

Whatever lies below `/_/HASH/` never changes, and is kept by browsers. Any other path is a room's,
and gives the page, whose manifest names the rest.
"""

import base64
import hashlib
import html
import json
import math
import sys
from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import Any

from attrs import frozen

from gameod.errors import ServiceError, explained
from gameod.game import AnyGame
from gameod.web.bundles import Files, bundle
from gameod.web.game_files import GameFiles, game_files, is_within
from gameod.web.gather import PACKAGE, Runtime, read_files, runtime_folder
from gameod.web.http import FOREVER, Response

BROWSER = PACKAGE / "browser"
MAX_GAME_BYTES = 64_000_000
"""More than this belongs in a pack, which is streamed."""
RETRY_SCRIPT = "setTimeout(() => location.reload(), 5000)"
"""A Refresh header reloads no page whose address has a fragment, as a link's has."""
LIST_SECONDS = 2
HTML, GZIP, JSON = "text/html; charset=utf-8", "application/gzip", "application/json"
CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
PROVIDED = {"attr", "attrs", "gameod", "msgspec", "numpy", "pygame", "typing_extensions"}
"""What a game may import in a browser, beside the standard library."""
USES_NUMPY = "numpy", "gameod.drawing", "gameod.packs"
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "frame-src 'self'; connect-src 'self' ws: wss: {runtime_origin}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
SANDBOX_POLICY = (
    "sandbox allow-scripts; default-src 'none'; connect-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'sha256-{script_hash}' data: blob: 'wasm-unsafe-eval'; worker-src data:"
)
"""The game's code has no origin, so no storage, and can load nothing from any host."""
WAITING_PAGE = """<!doctype html><html lang="en"><title>gameod</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="dark">
<h1>{words}</h1><p>This page tries again by itself.</p><script>{script}</script>"""
NOT_FOUND = Response.refusal(HTTPStatus.NOT_FOUND)


class Unavailable(Exception):
    """There is no game to show just now. The message is for the visitor."""


@frozen(kw_only=True)
class Offer:
    """What a link leads to."""

    kind: str
    """`play` or `watch`."""
    name: str
    """The game's, as the server says it."""
    game: AnyGame
    title: str = ""
    has_content: bool = False
    needs_password: bool = False


class Assets:
    """Files that never change, by their paths."""

    def __init__(self) -> None:
        self._responses: dict[str, Response] = {}

    def __call__(self, path: str) -> Response:
        return self._responses.get(path, NOT_FOUND)

    def add_runtime(self, bundles: Files) -> dict[str, dict[str, Any]]:
        """Any page may read these, since a gateway serves them to the pages of its hosts."""
        headers = {"Cache-Control": FOREVER, "Access-Control-Allow-Origin": "*"}
        prefix = f"/_/{runtime_folder().name}"
        return {
            name: self._add(f"{prefix}/{name}", Response(body, GZIP, headers=headers))
            for name, body in bundles.items()
        }

    def add_bundle(self, name: str, body: bytes) -> dict[str, Any]:
        response = Response(body, GZIP, headers={"Cache-Control": FOREVER})
        return self._add(f"{_prefix({name: body})}/{name}", response)

    def add_page(self, more: Files) -> str:
        """The page's scripts and styles. Returns the path of their folder."""
        files = {**read_files(BROWSER / "page"), **more}
        prefix = _prefix(files)
        for name, body in files.items():
            if kind := CONTENT_TYPES.get(PurePosixPath(name).suffix):
                response = Response.compressed(body, kind, {"Cache-Control": FOREVER})
                self._add(f"{prefix}/{name}", response)
        return prefix

    def add_sandbox(self) -> str:
        script = (BROWSER / "sandbox/frame.js").read_text(encoding="utf-8")
        frame = (BROWSER / "sandbox/frame.html").read_text(encoding="utf-8")
        body = frame.replace("{{script}}", script).encode()
        policy = SANDBOX_POLICY.format(script_hash=_script_hash(script))
        path = f"{_prefix({policy: body})}/sandbox"
        headers = {"Cache-Control": FOREVER, "Content-Security-Policy": policy}
        self._add(path, Response.compressed(body, HTML, headers))
        return path

    def _add(self, path: str, response: Response) -> dict[str, Any]:
        self._responses[path] = response
        return {"path": path, "size": len(response.body)}


def _script_hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _prefix(files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(hashlib.sha256(name.encode()).digest() + files[name])
    return f"/_/{digest.hexdigest()[:16]}"


class Page:
    """One of the page's HTML files, whose manifest may change from one visit to the next."""

    def __init__(self, name: str, static: str) -> None:
        template = (BROWSER / "page" / name).read_text(encoding="utf-8")
        self._html = template.replace("{{static}}", static)
        self._last: tuple[str, Response] | None = None

    def response(self, manifest: Mapping[str, Any], runtime_origin: str = "") -> Response:
        text = json.dumps(manifest).replace("<", "\\u003c")  # so no title can end the script
        if not self._last or self._last[0] != text:
            body = self._html.replace("{{manifest}}", text).encode()
            policy = PAGE_POLICY.format(runtime_origin=runtime_origin)
            self._last = text, Response.compressed(body, HTML, {"Content-Security-Policy": policy})
        return self._last[1]


def is_room(path: str) -> bool:
    return not path.startswith("/_/") and path != "/favicon.ico"


class DirectorySite:
    """`matches` gives the list as JSON values, and is asked at most every `LIST_SECONDS`."""

    def __init__(self, matches: Callable[[], object], now: Callable[[], float]) -> None:
        self._matches, self._now = matches, now
        self._assets = Assets()
        self._page = Page("directory.html", self._assets.add_page({}))
        self._list, self._listed_at = NOT_FOUND, -math.inf

    def __call__(self, path: str) -> Response:
        if path != "/_/matches":
            return (
                self._page.response({"kind": "directory"}) if is_room(path) else self._assets(path)
            )
        if self._now() - self._listed_at > LIST_SECONDS:
            self._listed_at = self._now()
            self._list = Response.compressed(json.dumps(self._matches()).encode(), JSON, {})
        return self._list


class GameSite:
    """`offer` may raise `Unavailable`. `fingerprints` are the server's, the present one first."""

    def __init__(
        self,
        runtime: Runtime,
        offer: Callable[[], Offer],
        fingerprints: list[str],
        note: Callable[[str, bool], None],
    ) -> None:
        self.runtime_origin = ""
        """Of a gateway that serves the runtime too, which spares this host's uplink."""
        self._offer, self._fingerprints, self._note = offer, fingerprints, note
        self._assets = assets = Assets()
        static = assets.add_page({"session/crypto.js": runtime.crypto})
        self._page = Page("index.html", static)
        self._sandbox = assets.add_sandbox()
        self._runtime = assets.add_runtime(runtime.bundles)
        self._framework = assets.add_bundle("gameod", runtime.framework)
        self._worker = assets.add_bundle("worker", bundle(_worker_files(runtime)))
        self._games: dict[type, tuple[GameFiles, dict[str, Any]] | None] = {}

    def __call__(self, path: str) -> Response:
        if not is_room(path):
            return self._assets(path)
        try:
            return self._page.response(self._manifest(self._offer()), self.runtime_origin)
        except Unavailable as error:
            return _waiting_page(str(error))

    def prepare(self, game: AnyGame) -> None:
        """Read the game's files. Raises ValueError and ServiceError."""
        found = game_files(game)
        self._games[type(game)] = found, self._assets.add_bundle("game", _game_bundle(found))
        self._note(f"browsers are sent {', '.join(sorted(found.files))}", False)
        tops = {name.partition(".")[0] for name in found.libraries}
        if lacking := sorted(tops - PROVIDED - sys.stdlib_module_names):
            self._note(f"the game imports {', '.join(lacking)}, which browsers lack", True)

    def _prepare_late(self, game: AnyGame) -> None:
        """A relay may learn its game only from the broadcast, and must go on whatever that is."""
        try:
            self.prepare(game)
        except (ValueError, ServiceError) as error:
            self._games[type(game)] = None
            self._note(f"browsers cannot watch: {error}", True)

    def _manifest(self, offer: Offer) -> dict[str, Any]:
        if type(offer.game) not in self._games:
            self._prepare_late(offer.game)
        if not (prepared := self._games[type(offer.game)]):
            raise Unavailable("This game cannot be shown in a browser.")
        found, game_bundle = prepared
        imports_numpy = any(is_within(name, *USES_NUMPY) for name in found.libraries)
        runtime = dict(self._runtime)
        if not (imports_numpy or offer.has_content or offer.kind == "watch"):
            del runtime["numpy"]
        return {
            "kind": offer.kind,
            "game": offer.name,
            "title": offer.title or offer.game.title or offer.name.capitalize(),
            "needs_password": offer.needs_password,
            "has_content": offer.has_content,
            "reference": found.reference,
            "fingerprints": self._fingerprints,
            "sandbox": self._sandbox,
            "runtime_origin": self.runtime_origin,
            "runtime": runtime,
            "bundles": {"worker": self._worker, "gameod": self._framework, "game": game_bundle},
        }


def moved_page(port: int) -> Response:
    """Leads to the same link at another port. Only the browser knows the host that it dialled."""
    script = f"const url = new URL(location); url.port = {port}; location.replace(url);"
    body = f'<!doctype html><html lang="en"><title>gameod</title><script>{script}</script>'
    return Response(body.encode(), HTML, headers=_allowing_only(script))


def _waiting_page(words: str) -> Response:
    body = WAITING_PAGE.format(words=html.escape(words), script=RETRY_SCRIPT).encode()
    return Response(body, HTML, HTTPStatus.SERVICE_UNAVAILABLE, _allowing_only(RETRY_SCRIPT))


def _allowing_only(script: str) -> dict[str, str]:
    """The headers of a page that may run this script and load nothing."""
    policy = f"default-src 'none'; script-src 'sha256-{_script_hash(script)}'"
    return {"Content-Security-Policy": policy}


def _worker_files(runtime: Runtime) -> Files:
    """The sandbox can fetch nothing, so its JavaScript is handed to it as its Python is."""
    return {
        "worker.js": (BROWSER / "sandbox/worker.js").read_bytes(),
        "bindings/crypto.js": runtime.crypto,
        **{f"bindings/{name}": data for name, data in read_files(BROWSER / "bindings").items()},
    }


def _game_bundle(found: GameFiles) -> bytes:
    with explained("cannot read the game's files"):
        size = sum(path.stat().st_size for path in found.files.values())
        if size > MAX_GAME_BYTES:
            raise ValueError(
                f"the game's files have {size:,} bytes, and browsers are sent at most "
                f"{MAX_GAME_BYTES:,}: put its art in a pack"
            )
        return bundle({name: path.read_bytes() for name, path in found.files.items()})
