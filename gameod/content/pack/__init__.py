"""Packs: their file, their scene, and making one from arrays."""
