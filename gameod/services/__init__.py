"""Twisted protocols and services that give the logic its sockets and its clock."""
