"""Benchmarks. `python -m benchmarks` prints the table of speed; the other modules run alone."""
