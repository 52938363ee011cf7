from concurrent.futures import ThreadPoolExecutor

import pytest

from gameod.runtime.tls import contexts
from tests.processes import Machine
from tests.runtime.nodes import Network, issue


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEOD_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def network():
    network = Network()
    yield network
    network.stop()


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """An intermediate CA under a root that this process trusts."""
    root = issue("root", authority=True)
    (tmp_path / "roots.pem").write_bytes(root.chain)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    contexts._trusting_context.cache_clear()
    yield issue("intermediate", root, authority=True)
    contexts._trusting_context.cache_clear()


@pytest.fixture(scope="module")
def plays(request, tmp_path_factory):
    """The chosen scenarios mostly wait, so they run a few at a time."""

    def play(scenario, folder):
        with Machine(folder) as machine:
            scenario(machine)

    chosen = [item for item in request.session.items if item.module is request.module]
    scenarios = [
        item.callspec.params["scenario"] for item in chosen if "plays" in item.fixturenames
    ]
    with ThreadPoolExecutor(2) as pool:
        yield {s: pool.submit(play, s, tmp_path_factory.mktemp(s.__name__)) for s in scenarios}
