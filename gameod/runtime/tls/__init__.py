"""Certificates, keys and TLS contexts."""
