import pytest

from tests.windows.wine import WindowsMachine


@pytest.fixture
def windows(tmp_path):
    with WindowsMachine(tmp_path, "newest") as machine:
        yield machine


@pytest.fixture(params=["newest", "oldest"])
def any_windows(tmp_path, request):
    """Once with the newest dependencies, and once with the declared minimum versions."""
    with WindowsMachine(tmp_path, request.param) as machine:
        yield machine
