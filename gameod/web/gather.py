"""Gathers the browser's runtime into the platform's cache folder: Pyodide, and its libraries.

None of it is part of gameod. recipe/ pins each package by its hash.
"""

import contextlib
import fnmatch
import hashlib
import io
import json
import shutil
import sys
import tempfile
import time
import tomllib
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import platformdirs
from attrs import frozen
from twisted.python.lockfile import FilesystemLock

import gameod
from gameod.errors import ServiceError, explained
from gameod.web.bundles import Files, bundle
from gameod.web.bytecode import DROP_DOCSTRINGS, KEEP_ALL, STANDARD_LIBRARY, Compiler
from gameod.web.tools import RECIPE, Node, pip_install, run

BUNDLES = "interpreter", "library", "numpy"
"""Each is under 5 MB, which is the most that a private window keeps of one download."""
PACKAGE = Path(gameod.__file__).parent
STANDINS = "browser/standins/"
HOST_ONLY = [
    *("__main__.py", "launch.py", "online.py", "cli/*", "connections/*", "daemons/*"),
    *("directory/*", "experiments/*", "gateway/*", "server/*", "web/*", "content/importers/*"),
    *("broadcast/master/*", "broadcast/relay/*", "ui/app/*", "ui/console/*", "games/*"),
    *("testing/*", "runtime/[!_f]*", "browser/page/*", "browser/sandbox/*", "browser/bindings/*"),
    "*__pycache__*",
]
"""Of gameod's files. A shipped game is served as any other is."""
LOCK_POLL_SECONDS = 0.2
BEST_COMPRESSION = 9


@frozen
class Runtime:
    """What every game needs in a browser."""

    folder: Path
    bundles: Files
    """Those of `BUNDLES`, which change only with the recipe."""
    crypto: bytes
    """A JavaScript module."""
    framework: bytes
    """A bundle of gameod itself."""


def runtime_folder() -> Path:
    digest = hashlib.sha256()
    for _, content in sorted(read_files(RECIPE).items()):
        digest.update(content.replace(b"\r\n", b"\n"))
    return platformdirs.user_cache_path("gameod", False) / "web" / digest.hexdigest()[:16]


def gather(tell: Callable[[str], object] = lambda text: None) -> Runtime:
    """Downloads only what is missing, and then says so first. Raises ServiceError."""
    if getattr(sys, "frozen", False):
        raise ServiceError("a built program cannot serve browsers: host with Python for that")
    folder = runtime_folder()
    with explained(f"cannot keep the browser's runtime in {folder}"), _locked(folder):
        if not (folder / "complete").exists():
            tell(f"gathering the browser's runtime into {folder}; this is done once")
            _build(folder)
        return Runtime(
            folder=folder,
            bundles=gathered_bundles(),
            crypto=(folder / "crypto.min.js").read_bytes(),
            framework=bundle(Compiler(folder).compile_changed(_framework_files())),
        )


def gathered_bundles() -> Files:
    """Those of `BUNDLES`, or none if the runtime has not been gathered. Raises ServiceError."""
    folder = runtime_folder()
    with explained(f"cannot read the browser's runtime in {folder}"):
        names = BUNDLES if (folder / "complete").exists() else ()
        return {name: (folder / name).read_bytes() for name in names}


def read_files(folder: Path, unused: Sequence[str] = ()) -> dict[str, bytes]:
    """All below a folder, but for those that match a pattern."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if not _matches(name, unused)}


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Mirrors often start together. The lock of a process that has died is broken."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FilesystemLock(f"{folder}.lock")  # type: ignore[no-untyped-call]
    while not lock.lock():  # type: ignore[no-untyped-call]
        time.sleep(LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.unlock()  # type: ignore[no-untyped-call]


def _framework_files() -> dict[str, bytes]:
    """The stand-ins take the place of libraries, so they lie beside the package."""
    return {
        name.removeprefix(STANDINS) if name.startswith(STANDINS) else f"gameod/{name}": content
        for name, content in read_files(PACKAGE, HOST_ONLY).items()
    }


def _build(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # what an interrupted attempt left
    folder.mkdir()
    for name, content in read_files(RECIPE).items():
        (folder / name).write_bytes(content)
    contents = tomllib.loads((RECIPE / "contents.toml").read_text(encoding="utf-8"))
    wheels = folder / "wheels"
    target = "--python-version", contents["python"], "--platform", contents["platform"]
    # The pip that comes with Python 3.11 checks the wheels against its own Python, not the target.
    unchecked = "--ignore-requires-python"
    pip_install("download the browser's libraries", "wheels.txt", wheels, *target, unchecked)
    node = Node(folder / "node")
    quietly = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"
    with tempfile.TemporaryDirectory() as cache:  # a service may have no home folder for npm's
        install = "ci", "--no-bin-links", "--cache", cache
        run("download Pyodide", *node.npm, *install, *quietly, folder=folder)
    run(
        "bundle the browser's cryptography",
        *(*node.node, "node_modules/esbuild-wasm/bin/esbuild", "crypto.js"),
        *("--bundle", "--format=esm", "--minify", "--outfile=crypto.min.js"),
        folder=folder,
    )
    compiler = Compiler(folder)
    standard = _standard_library(folder, compiler, contents["unused_standard"])
    (folder / STANDARD_LIBRARY).write_bytes(standard)
    libraries = compiler.compile(read_files(wheels, contents["unused_libraries"]), DROP_DOCSTRINGS)
    numpy = {name: data for name, data in libraries.items() if name.startswith("numpy")}
    others = {name: data for name, data in libraries.items() if name not in numpy}
    bundles = {
        "interpreter": _interpreter(folder / "node_modules/pyodide"),
        "library": {STANDARD_LIBRARY: standard, **others},
        "numpy": numpy,
    }
    for name, files in bundles.items():
        (folder / name).write_bytes(bundle(files, BEST_COMPRESSION))
    shutil.rmtree(wheels)
    (folder / "complete").touch()


def _interpreter(pyodide: Path) -> dict[str, bytes]:
    names = "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"
    files = {name: (pyodide / name).read_bytes() for name in names}
    # With no packages listed, Pyodide has nothing that it could ask its CDN for.
    info = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    files["pyodide-lock.json"] = json.dumps({"info": info, "packages": {}}).encode()
    return files


def _standard_library(folder: Path, compiler: Compiler, unused: Sequence[str]) -> bytes:
    """A zip that is not compressed, since its bundle is."""
    with zipfile.ZipFile(folder / "node_modules/pyodide/python_stdlib.zip") as stock:
        names = [name for name in stock.namelist() if not _matches(name, [*unused, "*/"])]
        files = {name: stock.read(name) for name in names}
    # Pyodide's own modules read their docstrings.
    own = {name: files.pop(name) for name in names if _matches(name, ["pyodide/*", "_pyodide/*"])}
    compiled = compiler.compile(files, DROP_DOCSTRINGS) | compiler.compile(own, KEEP_ALL)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in compiled.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
