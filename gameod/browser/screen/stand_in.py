"""The browser's own modules, which a type checker does not know."""

from importlib import import_module
from typing import Any

pygame: Any = import_module("pygame")
"""`standins/pygame`, with its private parts."""
batch: Any = pygame._batch.batch
bindings: Any = import_module("gameod_js")
"""An attribute for each file in `bindings/`."""
