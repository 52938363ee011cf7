"""A mirror as its players' home: sessions, bots, interest management and updates."""
