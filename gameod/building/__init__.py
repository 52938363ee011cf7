"""Makes a program that runs without Python, with PyInstaller."""

from pathlib import Path


def hook_folders() -> list[str]:
    """For PyInstaller, which finds this through an entry point."""
    return [str(Path(__file__).with_name("hooks"))]
