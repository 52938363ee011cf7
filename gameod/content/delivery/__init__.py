"""Streaming a pack to viewers, nearest things first."""
