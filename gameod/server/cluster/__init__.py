"""Mirrors among themselves: links, membership, view changes and failover."""
