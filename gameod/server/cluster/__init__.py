"""Mirrors among themselves: event logs, pruning, membership and failover."""
