import gc
import os
import signal

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would the processes that the tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Hundreds of processes are started, and each would compile gameod anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# No test may ask a real router for a port. Those that have a namespace of their own turn this on.
os.environ["GAMEOD_ROUTER"] = "off"


def pytest_collection_finish():
    """Or the simulator's many small objects would have Python search the heap all the time."""
    gc.freeze()
    gc.set_threshold(50_000, 5, 10)
