"""The pygame toolkit: window, input, text, sound and drawing."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # standard output may be a JSON document
