"""Compiles Python beforehand, since compiling it is most of what Pyodide does when it starts."""

import hashlib
import importlib.util
import json
import tempfile
from pathlib import Path

from gameod.web.bundles import Files
from gameod.web.tools import Node, run

STANDARD_LIBRARY = "standard_library.zip"
KEEP_ALL, DROP_DOCSTRINGS = 0, 2
"""Python's levels of optimisation."""


class Compiler:
    """Runs Pyodide under Node.js, in a runtime's `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def compile(self, files: Files, optimize: int) -> dict[str, bytes]:
        """The files, with a .pyc in place of each .py."""
        sources = [name for name in files if name.endswith(".py")]
        jobs = [(name, importlib.util.decode_source(files[name]), optimize) for name in sources]
        compiled = {name: data for name, data in files.items() if not name.endswith(".py")}
        for name, code in zip(sources, self._run(jobs), strict=True):
            compiled[f"{name}c"] = bytes.fromhex(code)
        return compiled

    def compile_changed(self, files: Files) -> dict[str, bytes]:
        """As `compile`, but what it has compiled before is read from the folder."""
        kept = self._folder / "bytecode"
        kept.mkdir(exist_ok=True)
        places = {
            name: kept / hashlib.sha256(name.encode() + b"\0" + data).hexdigest()
            for name, data in files.items()
            if name.endswith(".py")
        }
        changed = {name: files[name] for name, place in places.items() if not place.exists()}
        for name, code in self.compile(changed, DROP_DOCSTRINGS).items():
            draft = kept / "draft"
            draft.write_bytes(code)
            draft.replace(places[name.removesuffix("c")])
        compiled = {name: data for name, data in files.items() if name not in places}
        return compiled | {f"{name}c": place.read_bytes() for name, place in places.items()}

    def _run(self, jobs: list[tuple[str, str, int]]) -> list[str]:
        if not jobs:
            return []
        library = self._folder / STANDARD_LIBRARY
        with tempfile.TemporaryDirectory() as temporary:
            jobs_file, results_file = Path(temporary, "jobs"), Path(temporary, "results")
            jobs_file.write_text(json.dumps(jobs), encoding="ascii")
            run(
                "compile Python for browsers",
                *Node(self._folder / "node").node,
                *("compile.mjs", jobs_file, results_file),
                *([library] if library.exists() else []),
                folder=self._folder,
            )
            results: list[str] = json.loads(results_file.read_bytes())
        return results
