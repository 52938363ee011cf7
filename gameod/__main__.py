"""`python -m gameod` is the `gameod` command."""

import sys

from gameod.cli.main import main

sys.exit(main())
