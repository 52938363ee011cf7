"""The short way to show a flat game. It does not import pygame, so rules may share its file."""

from gameod.ui.sketch import Keys, Scene, Sketch, Surface, draw_text
from gameod.ui.toolkit.waves import melody, noise, tone

__all__ = ["Keys", "Scene", "Sketch", "Surface", "draw_text", "melody", "noise", "tone"]
