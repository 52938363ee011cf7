"""The window of `gameod direct` and `gameod commentate`."""
