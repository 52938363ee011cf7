"""Tells PyInstaller what gameod and a game import or read by name."""

from pathlib import Path
from typing import Any

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from gameod.building.discovery import find_named, write_metadata

COMMANDS = "play", "demo", "watch", "watch_window", "list", "bots", "key"
"""Of `gameod`. The others are an author's or an operator's, or need PyAV."""
UNUSED_DATA = "browser/**", "building/**", "cli/starter/**", "web/**", "**/*.pyi", "py.typed"

# PyAV's wheels hold GPL codecs. `--hidden-import av` takes them all the same.
excludedimports = ["av", "hypothesis", "psycopg", "treq"]
# attrs imports some of its modules by name, when Twisted or a game first uses them.
hiddenimports = [*collect_submodules("attr"), *collect_submodules("attrs")]
datas = [
    *collect_data_files("gameod", excludes=UNUSED_DATA),
    *collect_data_files("confusable_homoglyphs", includes=["confusables.json"]),
]


def hook(api: Any) -> None:
    graph = api.module_graph
    api.add_imports("gameod.daemons.child", "gameod.runtime.frozen")
    if graph.find_node("gameod.launch"):
        api.add_imports(*(f"gameod.cli.commands.{name}" for name in COMMANDS))
    named = find_named(graph, [Path(script) for script in api.analysis.inputs])
    api.add_imports(*named.modules)
    # A server's process loads the game from its file, and the version is told from the source.
    api.add_datas([(str(file), ".") for file in named.scripts])
    for module in named.modules:
        api.set_module_collection_mode(module, "pyz+py")
    metadata = write_metadata(named.games, Path(CONF["workpath"]))
    api.add_datas([(str(metadata), metadata.name)])
