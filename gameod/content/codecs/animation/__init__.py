"""Rigs and clips: their records, and the poses that they give. See docs/formats.rst."""
