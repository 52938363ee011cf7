"""A player's state: prediction, motion timers and failover."""
