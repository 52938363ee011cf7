"""Builds gameod. The metadata is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

setup(
    # Neither twisted/plugins nor the folders of data have an __init__.py. Without package_dir an
    # editable install uses an import hook, which hides the former from Twisted.
    packages=find_namespace_packages(include=["gameod", "gameod.*", "twisted.plugins"]),
    package_dir={"": "."},
)
