"""Sharing a directory's list through etcd."""
