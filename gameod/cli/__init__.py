"""The `gameod` command."""
