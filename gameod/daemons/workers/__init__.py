"""`gameod-server --workers`: the parent process, and what it and its workers tell each other."""
