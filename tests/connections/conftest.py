from tests.fixtures import authority, home, machine, network, plays  # noqa: F401
