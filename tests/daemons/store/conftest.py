import pytest

from gameod.runtime.files import disk
from tests.daemons.store.postgres import running_postgres


@pytest.fixture
def postgres():
    with running_postgres() as postgres:
        yield postgres


@pytest.fixture(autouse=True)
def healthy_disk(monkeypatch):
    monkeypatch.setattr(disk, "failures", {})
