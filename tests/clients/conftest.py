"""The games import the files beside them, as they can when they are run."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "clients"))
