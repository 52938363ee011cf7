"""Serves a game to browsers: the runtime, the page, HTTP, WebSocket and its handshake."""
