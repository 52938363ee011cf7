"""An artist's folder, for the tests of packing."""

from PIL import Image

from tests.content.samples import photo, sprite

TOWER = """
v 4 1 -1
v 6 1 -1
v 6 1 1
v 4 1 1
v 5 5 0
vt 0 0
vt 1 0
vt 0.5 1
f 2/1 1/2 5/3
f 3/1 2/2 5/3
f 4/1 3/2 5/3
f 1/1 4/2 5/3
"""
"""4 high along y, and away from its origin."""


def furnish(folder):
    (folder / "models").mkdir(parents=True)
    (folder / "models" / "tower.obj").write_text(TOWER)
    Image.fromarray(sprite(24, 40)).save(folder / "tiles.png")
    Image.fromarray(photo(150, 200)).save(folder / "sky.png")
    (folder / "horn.wav").write_bytes(bytes(range(256)))
    return folder
