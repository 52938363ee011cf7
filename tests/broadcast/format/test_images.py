import zlib

import pytest

from gameod.broadcast.format.images import is_fit
from tests.broadcast.consoles import noise


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side, fit", [(640, True), (641, False), (10_000, False), (10**6, False)])
def test_a_picture_that_claims_a_vast_size_is_refused_in_silence(side, fit):
    file = noise(2)
    header = b"IHDR" + side.to_bytes(4) * 2 + file[24:29]
    assert is_fit(file[:12] + header + zlib.crc32(header).to_bytes(4) + file[33:]) == fit
