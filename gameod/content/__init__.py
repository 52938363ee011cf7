"""Content on demand: progressive units, packs, and their delivery."""
