import pytest

from tests.packing.files import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
