"""Draws a `DrawList` on a GPU, by what OpenGL 3.3 and WebGL 2 have in common."""
