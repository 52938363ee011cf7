"""A mirror as the source of a broadcast."""
