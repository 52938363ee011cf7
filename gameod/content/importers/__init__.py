"""Reads artists' files into packs, and packs back into files."""
