"""The window, input, text, widgets and sound."""
