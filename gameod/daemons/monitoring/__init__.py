"""A daemon's logs, metrics, health and status page."""
