"""Event logs, and how a mirror prunes, packs and sends its own."""
