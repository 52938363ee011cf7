"""The transport, which knows no game or role: nodes, TLS connections and encrypted links."""
