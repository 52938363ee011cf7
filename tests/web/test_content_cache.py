"""A browser keeps streamed content, outside the sandbox, for its next visit."""

import hashlib
import random
from pathlib import Path

import pytest

from gameod.packs import PackBuilder, write_pack
from tests.processes import TAG, until
from tests.web.browsers import link_of, web_server
from tests.web.screens import SMALL

pytestmark = pytest.mark.slow

NOISE = random.Random(1).randbytes(20_000)
READER = """
class Reader(TagSketch):
    has_read = False

    def draw(self, screen, scene):
        if not self.has_read and (data := scene.content.file("noise")):
            self.has_read = True
            digest = __import__("hashlib").sha256(data).hexdigest()
            print("read", digest, "streamed:", scene.content.library.bytes_received > 0)

Tag.painter = "Reader"
"""
KEPT_BYTES = """async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = resolve));
    const database = (await done(indexedDB.open("gameod-content"))).target.result;
    const store = database.transaction("records").objectStore("records");
    const rows = (await done(store.getAll())).target.result;
    return rows.reduce((sum, row) => sum + row.record.length, 0);
}"""


def test_content_is_streamed_only_on_the_first_visit(machine, visit):
    builder, game = PackBuilder(), machine.folder / "reader.py"
    builder.name("noise", builder.file(NOISE))
    write_pack(builder.build(), machine.folder / "noise.pack")
    game.write_text(Path(TAG).read_text(encoding="utf-8") + READER, encoding="utf-8")
    server = web_server(machine, "--content", "noise.pack", game=game)
    has_read = f"read {hashlib.sha256(NOISE).hexdigest()}"
    tab = visit(link_of(server, "ada"), **SMALL).wait_for("playing")
    assert tab.wait_for_line("read ") == f"{has_read} streamed: True"
    until(lambda: tab.page.evaluate(KEPT_BYTES) > len(NOISE))

    tab.page.reload()
    assert tab.wait_for("playing").wait_for_line("read ") == f"{has_read} streamed: False"
