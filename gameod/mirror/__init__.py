"""A server: its event log, pruning, settlement, membership and players."""
