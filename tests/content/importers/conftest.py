import pytest

from tests.content.importers.files import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
