from tests.fixtures import home, machine  # noqa: F401
