"""A player's state: prediction, interpolation and failover."""
