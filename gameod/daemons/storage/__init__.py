"""What a daemon writes to disk."""
