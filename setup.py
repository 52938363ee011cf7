"""Builds gameod. The metadata is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    # twisted/plugins has no __init__.py, so it must be named. Without package_dir an editable
    # install uses an import hook, which hides the folder from Twisted's search for plugins.
    packages=[*find_packages(include=["gameod", "gameod.*"]), "twisted.plugins"],
    package_dir={"": "."},
    package_data={"gameod": ["py.typed"]},
)
