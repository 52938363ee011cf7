"""The pygame toolkit: window, input, text, sound and drawing."""
